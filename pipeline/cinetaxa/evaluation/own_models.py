"""Users' own models: any class with `fit` and `score`, or a subclass of `Recommender`."""

import ast
import copy
import inspect
import runpy
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.evaluation.own_scores import FittedModel
from cinetaxa.evaluation.variants import GraphVariant
from cinetaxa.features import Corpus
from cinetaxa.recommenders import Recommender
from cinetaxa.settings import Settings

_SEED_NAMES = "seed", "random_state"


@dataclass(frozen=True, eq=False)
class OwnSpec:
    """A user's model with its settings. Its results are never stored, since its code may change unseen.

    Attributes:
        source: A class, which is made anew for each fit, or an unfitted object, which is copied.
        arguments: The keywords of the constructor, or the settings of a `Recommender`.
        seed: The repetition that this is, if there are several.
    """

    label: str
    source: Any
    arguments: Mapping[str, Any] = field(default_factory=dict)
    variant: GraphVariant = field(default_factory=GraphVariant)
    seed: int | None = None

    @classmethod
    def of(cls, source: Any) -> Self:
        """The spec of a class, a `functools.partial` of one, or an object."""
        arguments: Mapping[str, Any] = {}
        if isinstance(source, partial) and not source.args:
            source, arguments = source.func, source.keywords
        elif isinstance(source, Recommender) and _learns_arrays(type(source)):
            # It is already fitted, perhaps on the test ratings, so only its settings are taken.
            source, arguments = type(source), source.settings.model_dump(exclude_unset=True)
        spec = cls("", source, arguments)
        missing = [name for name in ("fit", "score") if not callable(getattr(source, name, None))]
        abstract = getattr(source, "__abstractmethods__", ())
        missing += [
            name for name in abstract if name == "score" or (name == "learn" and _learns_arrays(source))
        ]
        if missing:
            raise InputError(
                f"{spec.model} is no model: it lacks {' and '.join(sorted(missing))}. "
                "Give it the methods fit(self, corpus) and score(self, histories)."
            )
        return spec

    @property
    def model(self) -> str:
        """The class's own `name`, or else its name in Python."""
        kind = self.source if isinstance(self.source, type) else type(self.source)
        return name if isinstance(name := vars(kind).get("name"), str) else kind.__name__

    @property
    def setting_names(self) -> Collection[str]:
        """The settings that can be given: a `Recommender`'s, or the parameters of the constructor."""
        return [
            name for name, kind in self._parameters().items() if kind is not inspect.Parameter.VAR_KEYWORD
        ]

    def _parameters(self) -> dict[str, Any]:
        if not isinstance(self.source, type):
            return {}
        if _takes_settings(self.source):
            return dict.fromkeys(_settings_class(self.source).model_fields)
        return {name: found.kind for name, found in inspect.signature(self.source).parameters.items()}

    def with_settings(self, values: Mapping[str, Any]) -> Self:
        """The model with further settings, which are checked as far as they can be without a fit."""
        arguments = {**self.arguments, **values}
        if not isinstance(self.source, type):
            if values:
                raise InputError(
                    f"To vary or set {', '.join(values)}, pass the class {self.model}, not an object."
                )
        elif _takes_settings(self.source):
            _settings_class(self.source).parse(arguments, self.model)
        else:
            try:
                inspect.signature(self.source).bind(**arguments)
            except TypeError as error:
                known = ", ".join(self.setting_names) or "none"
                raise InputError(f"{self.model}: {error} (its settings: {known}).") from None
        return replace(self, arguments=arguments)

    def seeded(self, seed: int) -> Self:
        """The model for one of several repetitions. It gets the seed, unless one was set."""
        names = [name for name in _SEED_NAMES if name in self.setting_names]
        return replace(self, arguments={**dict.fromkeys(names[:1], seed), **self.arguments}, seed=seed)

    def describe(self) -> dict[str, Any]:
        """The model, the settings that it was given and its graph variant, as JSON values."""
        plain = {
            key: value if isinstance(value, str | int | None) or _is_finite(value) else str(value)
            for key, value in self.arguments.items()
        }
        return {"model": self.model, "settings": plain, "graphs": asdict(self.variant)}

    def key(self) -> object:
        """The cache key of its results, which is unique within one comparison."""
        return [self.label, self.seed]

    def fit(self, train: Corpus) -> FittedModel:
        """A new copy of the model, fitted on the training data."""
        source, films = self.source, pd.Index(train.dataset.items["item"])
        train = _private_copy(train)
        if not isinstance(source, type):
            model = copy.deepcopy(source)
        elif not issubclass(source, Recommender):
            model = source(**self.arguments)
        else:
            source = _concrete(source)
            if not _takes_settings(source):
                model = source(**self.arguments)
            else:
                settings = _settings_class(source).parse(self.arguments, self.model)
                if _learns_arrays(source):
                    return FittedModel(self.label, source.fit(train, settings), films)
                model = source(train.dataset, settings, {})
        _check_signatures(model, self.model)
        model.fit(train)
        return FittedModel(self.label, model, films)


def load_class(file: Path, name: str) -> Any:
    """Run a user's Python file, and return the class of this name in it."""
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if (folder := str(file.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # as when it is run as a script, it may import the files beside it
    names = runpy.run_path(str(file), run_name=file.stem)
    if not isinstance(names.get(name), type):
        raise InputError(f"{file} has no class {name!r}. Write {file}:CLASS.")
    return names[name]


def typed_value(value: Any) -> Any:
    """A setting from the command line as a Python value: `32` is a number, and `cosine` stays text."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (ValueError, SyntaxError, TypeError):
        return value


def _private_copy(corpus: Corpus) -> Corpus:
    """The corpus with tables of its own, so that a model which edits them changes no other model's data."""

    def copied(value: Any) -> Any:
        tables = {name: each.copy() for name, each in vars(value).items() if isinstance(each, pd.DataFrame)}
        return replace(value, **tables)

    graphs = {name: copied(graph) for name, graph in corpus.graphs.items()}
    return replace(corpus, dataset=copied(corpus.dataset), graphs=graphs)


def _check_signatures(model: Any, name: str) -> None:
    for method, argument in ("fit", "corpus"), ("score", "histories"):
        try:
            with suppress(ValueError):  # compiled methods may have no signature
                inspect.signature(getattr(model, method)).bind(argument)
        except TypeError:
            raise InputError(f"{name}.{method} must take one argument: {method}(self, {argument}).") from None


def _concrete(recommender: type) -> Any:
    """The class without its abstract methods. An evaluation explains nothing, so they need not be written."""
    concrete: Any = type(recommender.__name__, (recommender,), {})
    concrete.__abstractmethods__ = frozenset()
    return concrete


def _is_finite(value: object) -> bool:
    return isinstance(value, float) and bool(np.isfinite(value))


def _learns_arrays(source: Any) -> bool:
    """Whether this is a `Recommender` that is fitted as the built-in ones are, by a class method."""
    return isinstance(source, type) and issubclass(source, Recommender) and inspect.ismethod(source.fit)


def _takes_settings(source: Any) -> bool:
    return _learns_arrays(source) or source.__init__ is Recommender.__init__


def _settings_class(source: Any) -> type[Settings]:
    return getattr(source, "settings_class", Settings)
