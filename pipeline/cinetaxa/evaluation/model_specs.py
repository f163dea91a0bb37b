"""Model specs: a model with its settings, and the `NAME:KEY=VALUE` text that names one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from cinetaxa.errors import InputError
from cinetaxa.evaluation.variants import GraphVariant
from cinetaxa.recommenders import model_class, model_settings
from cinetaxa.settings import Settings


@dataclass(frozen=True)
class ModelSpec:
    """A model with validated settings, under the label that its results carry."""

    label: str
    model: str
    settings: Settings
    variant: GraphVariant = field(default_factory=GraphVariant)

    @classmethod
    def of(
        cls,
        model: str,
        values: Mapping[str, Any],
        *,
        label: str | None = None,
        variant: GraphVariant | None = None,
    ) -> Self:
        """Validate the settings and make a spec. The default label is `NAME:KEY=VALUE,...`."""
        written = ",".join(f"{key}={value}" for key, value in values.items())
        label = label or (f"{model}:{written}" if written else model)
        return cls(label, model, model_settings(model, values), variant or GraphVariant())

    def describe(self) -> dict[str, Any]:
        """The model, all its settings (defaults included) and its graph variant, as JSON values."""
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
    """Parse a list of models into specs, without duplicates."""
    specs: dict[str, ModelSpec] = {}
    for model in models:
        spec = parse_model(model, shared) if isinstance(model, str) else model
        if specs.setdefault(spec.label, spec) != spec:
            raise InputError(f"Two different models have the label {spec.label!r}.")
    if not specs:
        raise InputError("Name at least one model.")
    return list(specs.values())


def check_shared_settings(specs: Iterable[ModelSpec], shared: Mapping[str, Any]) -> None:
    """Refuse a shared setting that none of the models has."""
    if unused := set(shared).difference(*(type(spec.settings).model_fields for spec in specs)):
        raise InputError(f"None of the models has a setting named {', '.join(sorted(unused))}.")
