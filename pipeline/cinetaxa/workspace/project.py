"""What `run` takes, as options or from a `cinetaxa.toml`."""

import tomllib
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from cinetaxa.errors import InputError
from cinetaxa.settings import Settings
from cinetaxa.taxonomy import Recipe, load_recipe

BUNDLED = ("dbpedia", "freebase", "wikidata")
"""In the order of linking: what one source says is the same film is evidence for the next."""

_SOURCE_KEYS = {*BUNDLED, "sources", "links"}


def _as_text(value: Any) -> Any:
    return fspath(value) if isinstance(value, PathLike) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | PathLike) else value


Location = Annotated[str, BeforeValidator(_as_text)]
Locations = Annotated[tuple[Location, ...], BeforeValidator(_as_list)]


class Project(Settings):
    """The options of `run`. The keys of a project file are these fields."""

    data: Location | None = None
    tags: Location | None = None
    dbpedia: Locations = ()
    freebase: Locations = ()
    wikidata: Locations = ()
    recipes: Locations = ()
    sources: Mapping[str, Locations] = {}
    links: bool = True
    overrides: Location | None = None
    max_depth: Annotated[int, Field(ge=1)] | None = None
    exclusions: bool = True
    repair: bool = True
    model: str | None = None
    settings: Mapping[str, Any] = {}
    offline: bool = False
    refresh: bool = False
    workspace: Location | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a project file. Paths in it are relative to its folder."""
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        project = cls.parse(values, str(path))

        def place(location: str) -> str:
            return location if "://" in location else str(path.parent / Path(location).expanduser())

        placed: dict[str, Any] = {
            key: tuple(map(place, getattr(project, key))) for key in (*BUNDLED, "recipes")
        }
        placed["sources"] = {name: tuple(map(place, found)) for name, found in project.sources.items()}
        for key in ("data", "tags", "overrides", "workspace"):
            if value := getattr(project, key):
                edition = key in ("data", "tags") and value.startswith("ml-") and not Path(value).suffix
                placed[key] = value if edition and not Path(place(value)).exists() else place(value)
        return project.model_copy(update=placed)

    def updated(self, options: Mapping[str, Any]) -> Self:
        """With these options over its own. Naming a source replaces all of the project's sources."""
        values = self.model_dump(exclude=_SOURCE_KEYS if _SOURCE_KEYS & options.keys() else None)
        inherited = self.settings if options.get("model", self.model) == self.model else {}
        return self.parse(
            {**values, **options, "settings": {**inherited, **options.get("settings", {})}}, "run"
        )

    def subjects(self) -> list[tuple[Recipe, tuple[str, ...]]]:
        """Each recipe to run with its locations, in the order of linking. None means its own endpoint."""
        named = {name: getattr(self, name) for name in BUNDLED}
        for name, locations in self.sources.items():
            named[name] = named.get(name, ()) + locations
        own = {recipe.name: recipe for recipe in map(load_recipe, self.recipes)}
        if unknown := named.keys() - own.keys() - set(BUNDLED):
            raise InputError(
                f"There is a source for {min(unknown)!r} but no such recipe; add it with --recipe."
            )
        names = [name for name in named | own if named.get(name) or name in own]
        if not self.links:
            if names:
                raise InputError("--no-links uses no source, but one is named; choose one.")
            return []
        shape: dict[str, Any] = {
            "max_depth": self.max_depth,
            "exclusions": self.exclusions,
            "repair": self.repair,
        }
        return [
            ((own.get(name) or load_recipe(name)).with_options(**shape), named.get(name, ()))
            for name in names or ["dbpedia"]
        ]
