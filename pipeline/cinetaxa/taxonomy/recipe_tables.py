"""The tables of a recipe file, such as `[exclusions]` and `[link]`, and the checks on their values."""

import re
from typing import Annotated, Any, Self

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

from cinetaxa.bundled import linking_recipes
from cinetaxa.rdf import is_absolute
from cinetaxa.settings import Settings
from cinetaxa.taxonomy.relations import Hops, read_relations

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
    if name not in linking_recipes():
        raise ValueError(f"give one of {', '.join(linking_recipes())}")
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
