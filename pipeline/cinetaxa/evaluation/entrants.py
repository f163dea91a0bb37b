"""The models of a comparison, each with its settings."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from cinetaxa.errors import InputError
from cinetaxa.evaluation.variants import Variant
from cinetaxa.recommenders import model_class, model_settings
from cinetaxa.settings import Settings


@dataclass(frozen=True)
class ModelSpec:
    """A model with validated settings, under the label that its results carry."""

    label: str
    model: str
    settings: Settings
    variant: Variant = field(default_factory=Variant)

    @classmethod
    def of(
        cls,
        model: str,
        values: Mapping[str, Any],
        *,
        label: str | None = None,
        variant: Variant | None = None,
    ) -> Self:
        """The label is by default what `parse_model` reads."""
        written = ",".join(f"{key}={value}" for key, value in values.items())
        label = label or (f"{model}:{written}" if written else model)
        return cls(label, model, model_settings(model, values), variant or Variant())

    def describe(self) -> dict[str, Any]:
        """All that decides the results, defaults included, as JSON."""
        settings = self.settings.model_dump(mode="json")
        return {"model": self.model, "settings": settings, "graphs": asdict(self.variant)}


def parse_model(text: str, shared: Mapping[str, Any]) -> ModelSpec:
    """Read `NAME` or `NAME:KEY=VALUE,KEY=VALUE`, and add those `shared` settings that the model has."""
    name, _, rest = (part.strip() for part in text.partition(":"))
    known = model_class(name).settings_class.model_fields
    values = {key: value for key, value in shared.items() if key in known}
    # A comma that no KEY= follows belongs to the value, as in taxonomies=dbpedia,freebase.
    for pair in re.split(r",(?=[^,=]*=)", rest) if rest else ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{text}: write NAME:KEY=VALUE,KEY=VALUE, such as item-knn:neighbours=50.")
        values[key.strip().replace("-", "_")] = value.strip()
    return ModelSpec.of(name, values)


def parse_models(models: Iterable[str | ModelSpec], shared: Mapping[str, Any]) -> list[ModelSpec]:
    """One entrant for each different model."""
    entrants: dict[str, ModelSpec] = {}
    for model in models:
        entrant = parse_model(model, shared) if isinstance(model, str) else model
        if entrants.setdefault(entrant.label, entrant) != entrant:
            raise InputError(f"Two different models have the label {entrant.label!r}.")
    if not entrants:
        raise InputError("Name at least one model.")
    return list(entrants.values())


def check_shared(entrants: Iterable[ModelSpec], shared: Mapping[str, Any]) -> None:
    """Refuse a shared setting that no entrant has."""
    if unused := set(shared).difference(*(type(entrant.settings).model_fields for entrant in entrants)):
        raise InputError(f"None of the models has a setting named {', '.join(sorted(unused))}.")
