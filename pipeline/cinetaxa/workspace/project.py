"""What `run` takes, as options or from a `cinetaxa.toml`."""

from collections.abc import Callable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, create_model

from cinetaxa import recommenders, sparql
from cinetaxa.bundled import linking_recipes
from cinetaxa.errors import InputError
from cinetaxa.settings import Settings, read_toml
from cinetaxa.taxonomy import Recipe, default_recipe, in_link_order, load_recipe
from cinetaxa.workspace.locations import absolute, storable

BUNDLED = linking_recipes()

_FILTERS = "min_rating", "k_core", "linked_only", "min_attribute_films"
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
    edits: Location | None = None
    base_iri: str | None = None
    max_depth: Annotated[int, Field(ge=1)] | None = None
    exclusions: bool = True
    repair: bool = True
    min_rating: float | None = None
    k_core: Annotated[int, Field(ge=1)] | None = None
    linked_only: bool = False
    min_attribute_films: Annotated[int, Field(ge=1)] | None = None
    model: str | None = None
    settings: Mapping[str, Any] = {}
    offline: bool = False
    refresh: bool = False
    max_data_loss: Annotated[float, Field(ge=0, le=1)] = 0.1
    workspace: Location | None = None
    _file: str | None = None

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
        for key in ("data", "tags", "overrides", "edits", "workspace"):
            if value := getattr(project, key):
                edition = key in ("data", "tags") and value.startswith("ml-") and not Path(value).suffix
                placed[key] = value if edition and not Path(place(value)).exists() else place(value)
        project._file = absolute(path)
        return project.model_copy(update=placed)

    @classmethod
    def recalled(cls, inputs: Mapping[str, Any], place: Callable[[str], str], given: Self | None) -> Self:
        """The project that repeats a run, from what `recorded` returned for it.

        Args:
            place: Gives the present path of a recorded one.
            given: A project file that has the URLs' secrets. The default is the file that the run read.
        """
        file = inputs.get("project") and Path(place(inputs["project"]))
        given = given or (cls.read(file) if file and file.is_file() else cls())
        whole = {storable(url): url for url in given.locations if sparql.is_endpoint(url)}
        values = {key: value for key, value in inputs.items() if key in cls.model_fields}
        values |= {
            key: values[key] and place(values[key]) for key in {"data", "tags", "edits"} & values.keys()
        }
        values["recipes"] = list(map(place, values.get("recipes", ())))
        values["sources"] = {
            name: [whole.get(location) or place(location) for location in locations]
            for name, locations in values["sources"].items()
        }
        if "max_data_loss" in given.model_fields_set:
            values["max_data_loss"] = given.max_data_loss
        project = cls.parse(values | {"offline": given.offline}, "the last run")
        project._file = given._file
        return project

    def recorded(self, data: object, workspace: Path) -> dict[str, Any]:
        """What `update` and `links audit` must know of a run, with absolute paths and no secrets."""
        sources = {name: list(map(storable, found)) for name, found in self._named_sources.items() if found}
        return {
            "data": absolute(data) if isinstance(data, str | Path) else None,
            "tags": self.tags and absolute(self.tags),
            "edits": self.edits and absolute(self.edits),
            "recipes": list(map(absolute, self.recipes)),
            "sources": sources,
            **self.model_dump(
                include={"links", "base_iri", "model", "max_data_loss", *_FILTERS, *self.walk_options}
            ),
            "project": self._file,
            "workspace": str(workspace.resolve()),
        }

    @property
    def locations(self) -> list[str]:
        """Every file, folder and URL that the project names, and its own file."""
        named = [self._file, self.data, self.tags, self.overrides, self.edits, *self.recipes]
        return [*filter(None, named), *(each for found in self._named_sources.values() for each in found)]

    @property
    def model_name(self) -> str:
        return self.model or recommenders.DEFAULT_MODEL

    @property
    def _named_sources(self) -> dict[str, tuple[str, ...]]:
        named = {name: getattr(self, name) for name in BUNDLED}
        return named | {name: named.get(name, ()) + locations for name, locations in self.sources.items()}

    def updated(self, options: Mapping[str, Any]) -> Self:
        """A copy with these options in place of its own. Naming a source replaces all of its sources."""
        values = self.model_dump(exclude=_SOURCE_KEYS if _SOURCE_KEYS & options.keys() else None)
        inherited = self.settings if options.get("model", self.model) == self.model else {}
        project = self.parse(
            {**values, **options, "settings": {**inherited, **options.get("settings", {})}}, "run"
        )
        project._file = self._file
        return project

    @property
    def walk_options(self) -> dict[str, Any]:
        """The options that change a taxonomy on purpose, as `Recipe.with_options` takes them."""
        return {"max_depth": self.max_depth, "exclusions": self.exclusions, "repair": self.repair}

    def recipe_locations(self) -> list[tuple[Recipe, tuple[str, ...]]]:
        """Each recipe to run, in the order of linking, with its locations; none means its own endpoint."""
        named = self._named_sources
        own = {recipe.name: recipe for recipe in map(load_recipe, self.recipes)}
        if unknown := named.keys() - own.keys() - set(BUNDLED):
            raise InputError(
                f"There is a source for {min(unknown)!r} but no such recipe; add it with --recipe."
            )
        names = [name for name in named | own if named.get(name) or name in own]
        if not self.links:
            if names:
                raise InputError("--no-links uses no source, but one is named; choose one.")
            if self.linked_only:
                raise InputError(
                    "--linked-only keeps the linked films, and --no-links links none; choose one."
                )
            return []
        recipes = in_link_order(own.get(name) or load_recipe(name) for name in names or [default_recipe()])
        return [(recipe.with_options(**self.walk_options), named.get(recipe.name, ())) for recipe in recipes]
