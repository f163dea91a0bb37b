"""The models by name. A model's module is imported only when the model is asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cinetaxa.errors import InputError

if TYPE_CHECKING:
    from cinetaxa.features import Corpus
    from cinetaxa.recommenders.base import Recommender
    from cinetaxa.settings import Settings

MODELS = {
    "hybrid": "hybrid.model:Hybrid",
    "taxonomy-knn": "taxonomy_knn:TaxonomyKnn",
    "attribute-knn": "taxonomy_knn:AttributeKnn",
    "item-knn": "item_knn:ItemKnn",
    "ease": "ease:Ease",
    "popular": "popular:Popular",
    "tags-personalized": "tag_clouds:TagsPersonalized",
    "tags-collaborative": "tag_clouds:TagsCollaborative",
    "tags-combined": "tag_clouds:TagsCombined",
}

DEFAULT_MODEL = "hybrid"


def model_class(name: str) -> "type[Recommender[Any]]":
    """The class of the named model."""
    if name not in MODELS:
        raise InputError(f"There is no model named {name!r}. The models are {', '.join(MODELS)}.")
    module, _, attribute = MODELS[name].partition(":")
    return getattr(import_module(f"cinetaxa.recommenders.{module}"), attribute)


def model_settings(name: str, values: Mapping[str, Any]) -> "Settings":
    """The named model's defaults, overridden by `values`, which may be text as a user typed it."""
    return model_class(name).settings_class.parse(values, name)


def fit(name: str, corpus: "Corpus", **settings: Any) -> "Recommender[Any]":
    """Fit the named model."""
    return model_class(name).fit(corpus, model_settings(name, settings))
