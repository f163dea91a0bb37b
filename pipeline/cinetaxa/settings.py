"""The base of every validated settings class."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from cinetaxa.errors import InputError


def _split_names(names: Any) -> Any:
    if not isinstance(names, str):
        return names
    return () if names == "none" else names.replace(",", " ").replace("+", " ").split()


Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]
"""A list, which may be typed as `a,b`, `a+b` or `none`."""


class Settings(BaseModel):
    """Frozen, keyword-only values. Unknown keys fail."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], origin: str) -> Self:
        """Validate what a user wrote. `origin` names the file or the model in the error."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            causes = []
            for fault in error.errors():
                key = ".".join(map(str, fault["loc"]))
                cause = fault["msg"].removeprefix("Value error, ")
                if fault["type"] == "extra_forbidden":
                    known = ", ".join(cls.model_fields) or "none"
                    cause = "unknown setting" + ("" if "." in key else f" (known: {known})")
                causes.append(f"{key}: {cause}" if key else cause)
            raise InputError(f"{origin}: {'; '.join(causes)}") from None
