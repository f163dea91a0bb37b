"""The optional `dataset.toml`, in which users state what their files cannot say."""

from importlib.resources.abc import Traversable
from typing import Literal

from pydantic import ConfigDict, Field

from cinetaxa.datasets.editions import CUSTOM, EDITIONS
from cinetaxa.errors import InputError
from cinetaxa.settings import Settings, read_toml

DateOrder = Literal["day-first", "month-first", "year-first"]


class TableConfig(Settings):
    """Where one table is. Every other key names a column.

    Its value is the column's heading, its number from 1 in a file with no header, or "" for no such column.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str | int] = Field(init=False)

    file: str | None = None
    sheet: str | None = None

    @property
    def columns(self) -> dict[str, str | int]:
        """The columns that are named."""
        return self.__pydantic_extra__


class DatasetConfig(Settings):
    """The settings in a `dataset.toml`. One that is not given is inferred from the data.

    Attributes:
        edition: The name of a MovieLens edition, or `custom`.
        scale: The lowest and the highest possible rating.
        dates: The order of day, month and year in a date such as 01/02/20.
        repeats: Which of a user's several ratings of a film counts.
        bad_rows: Whether a row that cannot be read is an error, or is left out and listed.
    """

    edition: str | None = None
    scale: tuple[float, float] | None = None
    dates: DateOrder | None = None
    repeats: Literal["latest", "highest"] | None = None
    bad_rows: Literal["stop", "skip"] = "stop"
    films: TableConfig | None = None
    ratings: TableConfig | None = None
    tags: TableConfig | None = None
    links: TableConfig | None = None
    genres: TableConfig | None = None

    def table(self, role: str) -> TableConfig:
        """What is stated about the films, the ratings or another table, which may be nothing."""
        return getattr(self, role, None) or TableConfig()


def read_config(file: Traversable | None) -> DatasetConfig:
    """The checked settings in a `dataset.toml`; the defaults if there is no file."""
    config = DatasetConfig.parse(read_toml(file) if file else {}, str(file))
    if config.edition not in (None, CUSTOM, *EDITIONS):
        raise InputError(f"{file}: edition must be one of {', '.join(EDITIONS)} or {CUSTOM}.")
    if config.scale and config.scale[0] >= config.scale[1]:
        raise InputError(f"{file}: scale gives the lowest rating, then the highest, as in [1, 10].")
    return config
