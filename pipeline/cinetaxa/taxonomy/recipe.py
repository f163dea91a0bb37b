"""Recipes: the TOML files that say how a taxonomy is drawn from a source."""

import math
import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, DirectoryPath, Field, FilePath, StrictInt, model_validator

from cinetaxa.bundled import QUERIES, TAXONOMIES
from cinetaxa.errors import InputError
from cinetaxa.rdf import name_of
from cinetaxa.settings import Settings
from cinetaxa.storage import digest, digest_file

if TYPE_CHECKING:
    from cinetaxa.sparql import Query

MAX_BYTES = 1 << 20

# For each role: the variable that its VALUES block fills, and the columns that it must select.
_ROLES = {
    "seeds": (None, ("concept",)),
    "children": ("parent", ("child", "parent")),
    "parents": ("child", ("child", "parent")),
    "labels": ("concept", ("concept", "label")),
    "attributes": ("film", ("film", "concept")),
}


def _iri(text: str) -> str:
    iri = text.strip().removeprefix("<").removesuffix(">")
    if not re.fullmatch(r'[A-Za-z][\w+.-]*:[^\x00-\x20<>"{}|^`\\]+', iri):
        raise ValueError(f"{text!r} is not a full IRI, such as http://dbpedia.org/resource/Category:Film")
    return iri


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression ({error})") from None
    return text


Iri = Annotated[str, AfterValidator(_iri)]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(_pattern)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[StrictInt, Field(ge=1)]


class Queries(Settings):
    """The `.rq` file for each role."""

    children: FilePath
    parents: FilePath | None = None
    seeds: FilePath | None = None
    labels: FilePath | None = None
    attributes: FilePath | None = None


class Exclusions(Settings):
    """What the walk stays out of. Patterns are searched for in a concept's local name, in words."""

    enabled: bool = True
    concepts: tuple[Iri, ...] = ()
    branches: tuple[Pattern, ...] = ()
    maintenance: tuple[Pattern, ...] = ()


class Rule(Settings):
    """A name that matches `pattern` as a whole lies under each of `parents`, which may use its groups."""

    pattern: Pattern
    parents: tuple[str, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _groups_exist(self) -> Self:
        for parent in self.parents:
            try:
                re.sub(self.pattern, parent, "")
            except (re.error, IndexError) as error:
                raise ValueError(f"{parent!r} does not fit the pattern ({error})") from None
        return self


class Repair(Settings):
    """How parents are inferred for the orphans that films carry."""

    enabled: bool = True
    rules: tuple[Rule, ...] = ()


class Link(Settings):
    """How films are linked to the source.

    Attributes:
        queries: The folder of the linker's queries.
        order: Its place in the order of linking. What one source says is the same film is evidence for
            the sources after it.
    """

    queries: DirectoryPath | None = None
    order: StrictInt | None = None


class Gates(Settings):
    """What a new snapshot must meet to replace the one in service."""

    max_concept_loss: Share = 0.1
    max_link_loss: Share = 0.1
    min_link_coverage: Share = 0.0


class Recipe(Settings):
    """A recipe as `load_recipe` returns it. docs/taxonomies.md describes each key."""

    name: str = Field(pattern=r"^\w[\w .-]*$", max_length=80)
    default: bool = False
    endpoint: str | None = None
    default_graph: str | None = None
    licence: str = ""
    language: str = Field("", pattern=r"^([A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*)?$")
    roots: tuple[Iri, ...] = ()
    added_root: str | None = Field(None, min_length=1)
    topic: Pattern | None = None
    max_depth: Count | None = None
    max_concepts: Count = 1_000_000
    queries: Queries
    exclusions: Exclusions = Exclusions()
    repair: Repair = Repair()
    link: Link = Link()
    gates: Gates = Gates()

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if not self.roots and not self.queries.seeds:
            raise ValueError("give `roots`, or a `seeds` query under [queries]")
        return self

    @property
    def link_queries(self) -> Path | None:
        """The folder of the linker's queries."""
        return self.link.queries

    @property
    def query_files(self) -> dict[str, Path]:
        """Every query's file by its role; the linker's are `link/<name>`."""
        linker = sorted(self.link.queries.glob("*.rq")) if self.link.queries else []
        files = {role: path for role, path in self.queries if path}
        return files | {f"link/{path.stem}": path for path in linker}

    @property
    def digest(self) -> str:
        """A hash of the settings and of the query files' bytes, wherever they are kept."""
        files = {role: digest_file(path) for role, path in self.query_files.items()}
        return digest([self.model_dump(exclude={"queries", "link"}), files])

    def read_queries(self) -> dict[str, "Query"]:
        """The walk's queries by role, each checked against what its role needs."""
        from cinetaxa.sparql import Query

        queries = {role: Query.read(path) for role, path in self.queries if path}
        for role, query in queries.items():
            slot, columns = _ROLES[role]
            if query.slot != slot or not set(columns) <= set(query.columns):
                block = f"an empty `VALUES ?{slot} {{ }}`" if slot else "no empty VALUES block"
                raise InputError(
                    f"{getattr(self.queries, role)}: a {role} query must select "
                    f"?{' and ?'.join(columns)} and hold {block}."
                )
        return queries

    def with_options(
        self,
        *,
        roots: Sequence[str] | None = None,
        max_depth: int | None = None,
        exclusions: bool | None = None,
        repair: bool | None = None,
    ) -> Self:
        """A copy with the command line's choices. `False` turns a part off; `None` changes nothing."""
        values = self.model_dump()
        if roots:
            values["roots"] = [roots] if isinstance(roots, str) else roots
            # The topic describes the recipe's own roots, and perhaps those below them, but no others.
            if self.topic and not any(re.search(self.topic, name_of(root), re.I) for root in values["roots"]):
                values["topic"] = None
        if max_depth is not None:
            values["max_depth"] = max_depth
        values["exclusions"]["enabled"] &= exclusions is not False
        values["repair"]["enabled"] &= repair is not False
        return self.parse(values, f"recipe {self.name}")


def bundled_recipes() -> list[str]:
    """The names of the recipes that ship with cinetaxa."""
    return sorted(path.stem for path in TAXONOMIES.glob("*.toml"))


def default_recipe() -> str:
    """The name of the bundled recipe that is used when none is named."""
    return next(name for name in bundled_recipes() if load_recipe(name).default)


def in_link_order(recipes: Iterable[Recipe]) -> list[Recipe]:
    """Recipes sorted by `[link] order`. Without one, a recipe takes its bundled namesake's, or comes last."""

    def place(recipe: Recipe) -> float:
        order = recipe.link.order
        if order is None and recipe.name in bundled_recipes():
            order = load_recipe(recipe.name).link.order
        return math.inf if order is None else order

    return sorted(recipes, key=place)


def load_recipe(name_or_path: str | Path) -> Recipe:
    """A bundled recipe by name, or the user's own from a `.toml` file."""
    if str(name_or_path).lower() in bundled_recipes():
        path = TAXONOMIES / f"{str(name_or_path).lower()}.toml"
    else:
        path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(
            f"No recipe {name_or_path}: give one of {', '.join(bundled_recipes())}, or a .toml file."
        )
    return Recipe.parse(_values(path), str(path))


def _values(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a recipe is a TOML file of at most 1 MiB.")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: the recipe is not UTF-8 text.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: the values are nested too deeply.") from None
    values.setdefault("name", "-".join(re.findall(r"\w[\w .-]*(?<! )", path.stem)))
    for section in ("queries", "link"):
        if isinstance(table := values.get(section), dict):
            values[section] = {key: _located(value, path) for key, value in table.items()}
    if (base := values.pop("extends", None)) is not None:
        if base not in bundled_recipes():
            raise InputError(f"{path}: extends: give one of {', '.join(bundled_recipes())}.")
        if "endpoint" in values:  # another server does not have the bundled one's graph
            values.setdefault("default_graph", None)
        for key, inherited in _values(TAXONOMIES / f"{base}.toml").items():
            own = values.setdefault(key, inherited)
            if isinstance(own, dict) and isinstance(inherited, dict):
                values[key] = inherited | own
    return values


def _located(name: object, recipe: Path) -> object:
    if not isinstance(name, str):
        return name  # validation says what is wrong with it
    for folder in (recipe.parent, QUERIES):
        if (folder / name).exists():
            return (folder / name).resolve()
    raise InputError(f"{recipe}: {name} is neither beside the recipe nor among the bundled queries.")
