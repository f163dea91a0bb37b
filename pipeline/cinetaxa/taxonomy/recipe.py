"""The `Recipe` class, which says how a taxonomy is drawn from a source."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from cinetaxa.bundled import QUERIES
from cinetaxa.errors import InputError
from cinetaxa.rdf import name_of
from cinetaxa.settings import Settings
from cinetaxa.storage import digest, digest_file
from cinetaxa.taxonomy.recipe_tables import (
    Count,
    Exclusions,
    Gates,
    Iri,
    LinkSettings,
    Pattern,
    Queries,
    Relations,
    Release,
    Repair,
    Url,
)

if TYPE_CHECKING:
    from cinetaxa.sparql import Query, Source

LANGUAGE_TAG = r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*"

_RESERVED_NAMES = ("curated", "catalogue", "tags", "edits")
# For each role: the variable that its VALUES block fills, and the columns that it must select.
_ROLES = {
    "seeds": (None, ("concept",)),
    "children": ("parent", ("child", "parent")),
    "parents": ("child", ("child", "parent")),
    "labels": ("concept", ("concept", "label")),
    "attributes": ("film", ("film", "concept")),
}
_THESAURUS_COLUMNS = {"seeds": ("kind",), "children": ("kind",), "labels": ("language", "rank")}


class Recipe(Settings):
    """A recipe as `load_recipe` returns it. docs/recipes.md describes each key."""

    name: str = Field(pattern=r"^\w[\w .-]*$", max_length=80)
    default: bool = False
    endpoints: tuple[Url, ...] = ()
    needs_contact: bool = False
    default_graph: str | None = None
    licence: str = ""
    releases: tuple[Release, ...] = ()
    language: str = Field("", pattern=f"^({LANGUAGE_TAG})?$")
    thesaurus: bool = False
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
    def _name_is_free(self) -> Self:
        if self.name.lower() in _RESERVED_NAMES:
            raise ValueError(f"the curated taxonomy uses the name {self.name!r}; give another `name`")
        return self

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
        left_out: dict = {"default": True, "queries": True, "link": True, "releases": {"__all__": {"query"}}}
        return digest([self.model_dump(exclude=left_out), files])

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
            slot, needed = _ROLES[role]
            columns = (*needed, *_THESAURUS_COLUMNS.get(role, ())) if self.thesaurus else needed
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
        language: str | None = None,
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
        if language and language != self.language:
            if not self.thesaurus:
                raise InputError(
                    f"The queries of recipe {self.name} fix its labels' language; omit --language."
                )
            values["language"] = language.replace("_", "-")
            if not re.fullmatch(LANGUAGE_TAG, values["language"]):
                raise InputError(f"--language {language}: give one language tag, such as de or pt-BR.")
        values["exclusions"]["enabled"] &= exclusions is not False
        values["repair"]["enabled"] &= repair is not False
        return self.parse(values, f"recipe {self.name}")
