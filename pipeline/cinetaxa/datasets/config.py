"""The optional `dataset.toml`, in which users state what their files cannot say."""

from typing import Literal

from cinetaxa.datasets.editions import CUSTOM, EDITIONS
from cinetaxa.datasets.locating.data_files import File
from cinetaxa.errors import InputError
from cinetaxa.settings import Settings, read_toml


class DatasetConfig(Settings):
    """The settings in a `dataset.toml`. One that is not given is inferred from the data.

    Attributes:
        edition: The name of a MovieLens edition, or `custom`.
        scale: The lowest and the highest possible rating.
        dates: The order of day and month in a date such as 01/02/2020.
    """

    edition: str | None = None
    scale: tuple[float, float] | None = None
    dates: Literal["day-first", "month-first"] | None = None


def read_config(file: File | None) -> DatasetConfig:
    """The checked settings in a `dataset.toml`; the defaults if there is no file."""
    config = DatasetConfig.parse(read_toml(file) if file else {}, str(file))
    if config.edition not in (None, CUSTOM, *EDITIONS):
        raise InputError(f"{file}: edition must be one of {', '.join(EDITIONS)} or {CUSTOM}.")
    if config.scale and config.scale[0] >= config.scale[1]:
        raise InputError(f"{file}: scale gives the lowest rating, then the highest, as in [1, 10].")
    return config
