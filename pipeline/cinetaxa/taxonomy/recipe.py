"""Recipes: the TOML files that say how a taxonomy is drawn from a source."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    DirectoryPath,
    Field,
    FilePath,
    StrictInt,
    ValidationInfo,
    model_validator,
)

from cinetaxa.bundled import QUERIES, TAXONOMIES
from cinetaxa.errors import InputError
from cinetaxa.rdf import is_absolute, name_of
from cinetaxa.settings import Settings, read_toml
from cinetaxa.storage import digest, digest_file
from cinetaxa.taxonomy.relations import Hops, flattened, read_relations

if TYPE_CHECKING:
    from cinetaxa.sparql import Query, Source

# For each role: the variable that its VALUES block fills, and the columns that it must select.
_ROLES = {
    "seeds": (None, ("concept",)),
    "children": ("parent", ("child", "parent")),
    "parents": ("child", ("child", "parent")),
    "labels": ("concept", ("concept", "label")),
    "attributes": ("film", ("film", "concept")),
}
# IRI schemes, and the prefixes that every SSSOM file of links uses for something else.
_RESERVED_PREFIXES = ("http", "https", "urn", "item", "owl", "rdf", "rdfs", "semapv", "skos", "sssom")


def _iri(text: str) -> str:
    iri = text.strip().removeprefix("<").removesuffix(">")
    if not is_absolute(iri):
        raise ValueError(f"{text!r} is not a full IRI, such as http://dbpedia.org/resource/Category:Film")
    return iri


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression ({error})") from None
    return text


def _check_template(pattern: str, template: str) -> None:
    try:
        re.sub(pattern, template, "")
    except (re.error, IndexError) as error:
        raise ValueError(f"{template!r} does not fit the pattern ({error})") from None


def _bundled_name(name: str) -> str:
    if name not in bundled_recipes():
        raise ValueError(f"give one of {', '.join(bundled_recipes())}")
    return name


def _relations(table: Any, known: ValidationInfo) -> dict[str, Hops]:
    return read_relations(table, known.data.get("prefixes", {}))


Relations = Annotated[dict[str, Hops], BeforeValidator(_relations)]
Url = Annotated[str, Field(min_length=1)]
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
    """The concepts that extraction skips. Patterns are searched for in a concept's local name, in words."""

    enabled: bool = True
    concepts: tuple[Iri, ...] = ()
    branches: tuple[Pattern, ...] = ()
    maintenance: tuple[Pattern, ...] = ()


class Rule(Settings):
    """A rule of orphan repair: a name that matches `pattern` gets `parents`, which may use its groups."""

    pattern: Pattern
    parents: tuple[str, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _groups_exist(self) -> Self:
        for parent in self.parents:
            _check_template(self.pattern, parent)
        return self


class Repair(Settings):
    """How parents are inferred for the orphans that films carry."""

    enabled: bool = True
    rules: tuple[Rule, ...] = ()


class IriSpelling(Settings):
    """Another way to write IRIs: text that matches `pattern` means `iri`, which may use its groups."""

    pattern: Pattern
    iri: str

    @model_validator(mode="after")
    def _groups_exist(self) -> Self:
        _check_template(self.pattern, self.iri)
        return self


class LinkSettings(Settings):
    """How films are linked to the source.

    Attributes:
        queries: The folder of the linker's queries.
        inherited: The queries of the recipe that this one extends, for roles that the folder lacks.
        order: Its place in the order of linking. What one source says is the same film is evidence for
            the sources after it.
        through: The bundled recipe whose owl:sameAs statements lead to this source. For a recipe that
            cannot list films, it is the default recipe unless another is named.
        namespace: What the IRIs of the source's films start with.
        prefix: The namespace's prefix in CURIEs.
        spellings: Other ways to write the IRIs, such as a browser's address. The first that matches counts.
        escaped: For IRIs that spell titles: the only characters that the source percent-encodes.
    """

    queries: DirectoryPath | None = None
    inherited: tuple[FilePath, ...] = ()
    order: StrictInt | None = None
    through: Annotated[str, AfterValidator(_bundled_name)] | None = None
    namespace: Iri | None = None
    prefix: str | None = Field(default=None, pattern=r"^[A-Za-z][A-Za-z0-9_.-]*$")
    spellings: tuple[IriSpelling, ...] = ()
    escaped: str | None = None

    @model_validator(mode="after")
    def _prefix_is_usable(self) -> Self:
        if self.prefix and not self.namespace:
            raise ValueError("a `prefix` needs a `namespace`")
        if self.prefix in _RESERVED_PREFIXES:
            raise ValueError(f"the prefix {self.prefix!r} is reserved; choose another")
        return self


class Release(Settings):
    """A release under another licence, known by its files' names or by a query that has rows."""

    licence: str
    files: Pattern | None = None
    query: FilePath | None = None


class Gates(Settings):
    """The thresholds that a new snapshot must meet to replace the one in service."""

    max_concept_loss: Share = 0.1
    max_link_loss: Share = 0.1
    max_edge_loss: Share | None = None
    max_fact_loss: Share | None = None
    min_link_coverage: Share = 0.0

    def limit(self, key: str) -> float:
        """A threshold by its key. Unless they are set, edges follow concepts, and facts follow links."""
        followed = {"max_edge_loss": self.max_concept_loss, "max_fact_loss": self.max_link_loss}
        return followed[key] if getattr(self, key) is None else getattr(self, key)


class Recipe(Settings):
    """A recipe as `load_recipe` returns it. docs/taxonomies.md describes each key."""

    name: str = Field(pattern=r"^\w[\w .-]*$", max_length=80)
    default: bool = False
    endpoints: tuple[Url, ...] = ()
    needs_contact: bool = False
    default_graph: str | None = None
    licence: str = ""
    releases: tuple[Release, ...] = ()
    language: str = Field("", pattern=r"^([A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*)?$")
    roots: tuple[Iri, ...] = ()
    added_root: str | None = Field(None, min_length=1)
    topic: Pattern | None = None
    max_depth: Count | None = None
    max_concepts: Count = 1_000_000
    queries: Queries
    exclusions: Exclusions = Exclusions()
    repair: Repair = Repair()
    link: LinkSettings = LinkSettings()
    prefixes: dict[str, Iri] = Field(default_factory=dict)
    people: Relations = Field(default_factory=dict)
    facts: Relations = Field(default_factory=dict)
    gates: Gates = Gates()

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if not self.roots and not self.queries.seeds:
            raise ValueError("give `roots`, or a `seeds` query under [queries]")
        return self

    @property
    def endpoint(self) -> str | None:
        """The first of its endpoints."""
        return self.endpoints[0] if self.endpoints else None

    @property
    def link_queries(self) -> Path | None:
        """The folder of the linker's queries."""
        return self.link.queries

    @property
    def query_files(self) -> dict[str, Path]:
        """Every query's file by its role; the linker's are `link/<name>`."""
        linker = sorted(self.link.queries.glob("*.rq")) if self.link.queries else []
        if self.link.inherited and self.link.inherited[0].parent == self.link.queries:
            linker = []  # it has no folder of its own
        files = {role: path for role, path in self.queries if path}
        files |= {f"release-{at}": each.query for at, each in enumerate(self.releases) if each.query}
        general = [QUERIES / "facts.rq"] if self.people or self.facts else []
        return files | {f"link/{path.stem}": path for path in (*general, *self.link.inherited, *linker)}

    @property
    def digest(self) -> str:
        """A hash of the settings and of the query files' bytes, wherever they are kept."""
        files = {role: digest_file(path) for role, path in self.query_files.items()}
        return digest(
            [
                self.model_dump(
                    exclude={
                        "default": True,
                        "queries": True,
                        "link": True,
                        "releases": {"__all__": {"query"}},
                    }
                ),
                files,
            ]
        )

    def licence_of(self, source: "Source") -> str:
        """The licence of the release that a source holds."""
        from cinetaxa.sparql import Query, count_query

        for release in self.releases:
            if release.files and any(re.search(release.files, file.name) for file in source.file_hashes):
                return release.licence
            counts = source.select(count_query(Query.read(release.query), 1)) if release.query else []
            if any(rows != "0" for _, rows in counts):
                return release.licence
        return self.licence

    def read_queries(self) -> dict[str, "Query"]:
        """The walk's queries by role, each checked against what its role needs."""
        from cinetaxa.sparql import Query  # commands that only read a recipe need not load it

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
    if (name := str(name_or_path).lower()) in bundled_recipes():
        return _load_bundled(name)
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(
            f"No recipe {name_or_path}: give one of {', '.join(bundled_recipes())}, or a .toml file."
        )
    return Recipe.parse(_read_values(path), str(path))


@cache
def _load_bundled(name: str) -> Recipe:
    path = TAXONOMIES / f"{name}.toml"
    return Recipe.parse(_read_values(path), str(path))


def _read_values(path: Path) -> dict[str, Any]:
    """A recipe file's values, with its queries' paths resolved and what it `extends` merged in."""
    values = read_toml(path)
    values.setdefault("name", "-".join(re.findall(r"\w[\w .-]*(?<! )", path.stem)))
    if isinstance(queries := values.get("queries"), dict):
        values["queries"] = {role: _locate(name, path) for role, name in queries.items()}
    for release in values["releases"] if isinstance(values.get("releases"), list) else ():
        if isinstance(release, dict) and "query" in release:
            release["query"] = _locate(release["query"], path)
    if isinstance(link := values.get("link"), dict) and "queries" in link:
        link["queries"] = _locate(link["queries"], path)
    if "endpoint" in values and "endpoints" in values:
        raise InputError(f"{path}: give `endpoint` or `endpoints`, not both.")
    if (endpoints := values.pop("endpoint", values.get("endpoints"))) is not None:
        values["endpoints"] = endpoints if isinstance(endpoints, list) else [endpoints]
    for key in "people", "facts":
        if isinstance(values.get(key), dict):
            values[key] = dict(flattened(values[key]))
    if (base := values.pop("extends", None)) is not None:
        if base not in bundled_recipes():
            raise InputError(f"{path}: extends: give one of {', '.join(bundled_recipes())}.")
        _inherit(values, _read_values(TAXONOMIES / f"{base}.toml"))
    return values


def _inherit(values: dict[str, Any], base: dict[str, Any]) -> None:
    """Fill in what `values` lacks from the recipe that it extends, table by table."""
    # These two place the base among the other recipes, and say nothing about its source.
    base.pop("default", None)
    base.get("link", {}).pop("order", None)
    if "endpoints" in values:  # another server does not have the bundled one's graph
        base.pop("default_graph", None)
    if "licence" in values:
        base.pop("releases", None)
    if isinstance(values.get("link"), dict) and "link" in base:
        _inherit_linking(values["link"], base)
    for key, inherited in base.items():
        own = values.setdefault(key, inherited)
        if isinstance(own, dict) and isinstance(inherited, dict):
            values[key] = inherited | own


def _inherit_linking(link: dict[str, Any], base: dict[str, Any]) -> None:
    """Let `link` inherit the base's queries file by file, and take from `base` what no longer applies."""
    folder = link.get("queries")
    own = {path.stem for path in folder.glob("*.rq")} if isinstance(folder, Path) else set()
    if "people" in own:
        base.pop("people", None)
    inherited = sorted(base["link"]["queries"].glob("*.rq"))
    if "films" in own or link.get("namespace", base["link"].get("namespace")) != base["link"].get(
        "namespace"
    ):
        # These are other films, with other IRIs, and the base's lookups would find the wrong ones.
        for key in ("namespace", "prefix", "spellings", "escaped", "through"):
            base["link"].pop(key, None)
        inherited = [path for path in inherited if path.stem not in ("names", "addresses", "search")]
    link["inherited"] = inherited


def _locate(name: object, recipe: Path) -> object:
    """The path of a query file or folder, which lies beside the recipe or among the bundled queries."""
    if not isinstance(name, str):
        return name  # validation says what is wrong with it
    for folder in (recipe.parent, QUERIES):
        if (folder / name).exists():
            return (folder / name).resolve()
    raise InputError(f"{recipe}: {name} is neither beside the recipe nor among the bundled queries.")
