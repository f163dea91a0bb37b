"""What `run` takes, as options or from a `cinetaxa.toml`."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, create_model

from cinetaxa.bundled import bundled_recipes
from cinetaxa.errors import InputError
from cinetaxa.settings import Settings, read_toml
from cinetaxa.taxonomy import Recipe, default_recipe, in_link_order, load_recipe

BUNDLED = bundled_recipes()

_SOURCE_KEYS = {*BUNDLED, "sources", "links"}


def _as_text(value: Any) -> Any:
    return fspath(value) if isinstance(value, PathLike) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | PathLike) else value


Location = Annotated[str, BeforeValidator(_as_text)]
Locations = Annotated[tuple[Location, ...], BeforeValidator(_as_list)]


_FIELDS: dict[str, Any] = dict.fromkeys(BUNDLED, (Locations, ()))
_BundledSources: Any = create_model("_BundledSources", __base__=Settings, **_FIELDS)


class Project(_BundledSources):
    """The options of `run`, which are also the keys of a project file.

    Each bundled recipe adds a field of its own name, for the locations of its source.
    """

    data: Location | None = None
    tags: Location | None = None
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
        project = cls.parse(read_toml(path), str(path))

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
        """A copy with these options in place of its own. Naming a source replaces all of its sources."""
        values = self.model_dump(exclude=_SOURCE_KEYS if _SOURCE_KEYS & options.keys() else None)
        inherited = self.settings if options.get("model", self.model) == self.model else {}
        return self.parse(
            {**values, **options, "settings": {**inherited, **options.get("settings", {})}}, "run"
        )

    @property
    def walk_options(self) -> dict[str, Any]:
        """The options that change a taxonomy on purpose, as `Recipe.with_options` takes them."""
        return {"max_depth": self.max_depth, "exclusions": self.exclusions, "repair": self.repair}

    def recipe_locations(self) -> list[tuple[Recipe, tuple[str, ...]]]:
        """Each recipe to run, in the order of linking, with its locations; none means its own endpoint."""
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
        recipes = in_link_order(own.get(name) or load_recipe(name) for name in names or [default_recipe()])
        return [(recipe.with_options(**self.walk_options), named.get(recipe.name, ())) for recipe in recipes]
