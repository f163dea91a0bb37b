"""Model specs: a model with its settings, and the `NAME:KEY=VALUE` text that names one."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from cinetaxa.errors import InputError
from cinetaxa.evaluation.lists import ListsSpec
from cinetaxa.evaluation.own_models import OwnSpec, load_class, typed_value
from cinetaxa.evaluation.variants import GraphVariant
from cinetaxa.recommenders import model_class, model_settings
from cinetaxa.settings import Settings

_IN_A_FILE = re.compile(r"(?P<file>.+?\.py)(?::(?P<name>\w*)(?::(?P<settings>.*))?)?")


@dataclass(frozen=True)
class ModelSpec:
    """A built-in model with validated settings, under the label that its results carry."""

    label: str
    model: str
    settings: Settings
    variant: GraphVariant = field(default_factory=GraphVariant)

    @classmethod
    def of(cls, model: str, values: Mapping[str, Any]) -> Self:
        """Validate the settings and make a spec, labelled `NAME:KEY=VALUE,...`."""
        return cls(_label(model, values), model, model_settings(model, values))

    @property
    def setting_names(self) -> Collection[str]:
        """The settings that the model has."""
        return type(self.settings).model_fields

    def seeded(self, seed: int) -> Self:
        """The model for one of several repetitions. It gets the seed if it takes one, unless one was set."""
        if "seed" not in self.setting_names or "seed" in self.settings.model_fields_set:
            return self
        return replace(self, settings=self.settings.model_copy(update={"seed": seed}))

    def describe(self) -> dict[str, Any]:
        """The model, all its settings (defaults included) and its graph variant, as JSON values."""
        settings = self.settings.model_dump(mode="json")
        return {"model": self.model, "settings": settings, "graphs": asdict(self.variant)}

    def key(self) -> object:
        """The cache key of its results, besides the data and the evaluation's options."""
        return self.describe()


Spec = ModelSpec | OwnSpec | ListsSpec


@dataclass(frozen=True)
class ModelChoice:
    """A model as a user named it, from which specs with further settings are made.

    Attributes:
        model: A built-in model's name, or the user's own model.
        written: The settings that were written after the name.
        from_text: Whether an own model was named by its file, so that its settings come as text.
    """

    model: str | OwnSpec
    written: Mapping[str, str] = field(default_factory=dict)
    from_text: bool = False

    @classmethod
    def parse(cls, model: Any) -> Self:
        """Read `NAME` or `FILE.py:CLASS`, each with any `:KEY=VALUE,KEY=VALUE`, or take a class or object."""
        if not isinstance(model, str):
            return cls(OwnSpec.of(model))
        if found := _IN_A_FILE.fullmatch(model.strip()):
            own = OwnSpec.of(load_class(Path(found["file"]).expanduser(), found["name"] or ""))
            return cls(own, _written_settings(found["settings"] or "", model), True)
        name, _, rest = (part.strip() for part in model.partition(":"))
        model_class(name)
        return cls(name, _written_settings(rest, model))

    def spec(self, values: Mapping[str, Any]) -> ModelSpec | OwnSpec:
        """The model with these settings, all of which it must have."""
        values = {**self.written, **values}
        if isinstance(self.model, str):
            return ModelSpec.of(self.model, values)
        own = self.model.with_settings(
            {k: typed_value(v) for k, v in values.items()} if self.from_text else values
        )
        return replace(own, label=_label(own.model, own.arguments))

    def sharing(self, shared: Mapping[str, Any]) -> ModelSpec | OwnSpec:
        """The model with those of the `shared` settings that it has, and was not given itself."""
        if isinstance(self.model, str):
            free = set(model_class(self.model).settings_class.model_fields)
        else:
            free = set(self.model.setting_names) - set(self.model.arguments)
        values = {key: value for key, value in shared.items() if key in free}
        return replace(self, written={}).spec({**values, **self.written})


def _label(model: str, values: Mapping[str, Any]) -> str:
    written = ",".join(f"{key}={value}" for key, value in values.items())
    return f"{model}:{written}" if written else model


def _written_settings(text: str, whole: str) -> dict[str, str]:
    values = {}
    # A comma that no KEY= follows belongs to the value, as in taxonomies=dbpedia,freebase.
    for pair in re.split(r",(?=[^,=]*=)", text) if text else ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{whole}: write NAME:KEY=VALUE,KEY=VALUE, such as item-knn:neighbours=50.")
        values[key.strip().replace("-", "_")] = value.strip()
    return values


def parse_models(models: Any, shared: Mapping[str, Any]) -> list[ModelSpec | OwnSpec]:
    """The specs of one model, a list of them, or a mapping from labels to them, without duplicates."""

    def parse(model: Any) -> ModelSpec | OwnSpec:
        return model if isinstance(model, ModelSpec) else ModelChoice.parse(model).sharing(shared)

    if isinstance(models, Mapping):
        return [replace(parse(model), label=str(label)) for label, model in models.items()]
    several = isinstance(models, Iterable) and not isinstance(models, str) and not hasattr(models, "fit")
    specs = list(map(parse, models if several else [models]))
    return [spec for at, spec in enumerate(specs) if spec not in specs[:at]]


def check_specs(specs: Collection[Spec], shared: Mapping[str, Any]) -> None:
    """Refuse two models of one label, and a shared setting that none of the models has."""
    labels = [spec.label for spec in specs]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(
            f"Two different models have the label {twice[0]!r}. In Python, name them: {{LABEL: MODEL, ...}}."
        )
    known = (spec.setting_names for spec in specs if not isinstance(spec, ListsSpec))
    if unused := set(shared).difference(*known):
        raise InputError(f"None of the models has a setting named {', '.join(sorted(unused))}.")
