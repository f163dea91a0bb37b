"""The rules of curation, as `taxonomies/curated/rules.toml` states them."""

import re
from functools import cache
from typing import Literal

from cinetaxa.bundled import TAXONOMIES
from cinetaxa.settings import Settings, read_toml
from cinetaxa.storage import digest, digest_file

RULES_FOLDER = TAXONOMIES / "curated"


class Facet(Settings):
    """One way to describe films, such as by genre or by country.

    Attributes:
        label: The label of its root.
        labels: The template that makes a label from a name, such as `Set in {}`.
        vocabulary: The outline files that list its concepts. Names that they lack are added as met.
        in_compounds: Its names are looked for among the words of any name.
        proper: Its names are proper names, in which a final s is no plural.
        inherited: A source's concept whose name says nothing takes these concepts from its parents.
        voted: A source that knows a film and does not name a concept speaks against it.
        telling: Its concepts can explain why two films are alike.
        min_films: A concept with fewer films is folded into its parents.
        max_concepts: The least prominent concepts are folded until no more than these are left.
        parent: A pattern whose first group is the parent of a name that the vocabulary lacks.
        others: The heading for names that the vocabulary lacks; the root if empty.
    """

    label: str
    labels: str = "{}"
    vocabulary: tuple[str, ...] = ()
    in_compounds: bool = False
    proper: bool = False
    inherited: bool = False
    voted: bool = False
    telling: bool = False
    min_films: int = 5
    max_concepts: int = 150
    parent: re.Pattern[str] | None = None
    others: str = ""


class Naming(Settings):
    """How a text becomes a concept.

    Attributes:
        facet: The concept's facet.
        name: The template of its name.
        labels: Replaces the facet's template for labels.
        under: The template of its parent's name, if the vocabulary lacks the concept.
        or_facets: Facets whose vocabularies are asked too, before a concept is added.
    """

    facet: str = ""
    name: str = "{name}"
    labels: str = ""
    under: str = ""
    or_facets: tuple[str, ...] = ()


class Pattern(Naming):
    """A rule that takes a name apart. Its group `rest` is read again; without a facet, nothing else is kept.

    Attributes:
        relation: How the name relates to the concept that it gives, if there is no `rest`.
        holds: The facet of concepts below it whose own names say nothing.
    """

    match: re.Pattern[str]
    relation: Literal["exact", "close", "narrow"] = "exact"
    holds: str = ""


class OverlapLimits(Settings):
    """From where shared films count as evidence."""

    min_films: int
    same: float
    within: float


class Rules(Settings):
    """The whole file, whose comments explain each key."""

    opaque: re.Pattern[str]
    no_genre: re.Pattern[str]
    lead: re.Pattern[str]
    lead_facets: tuple[str, ...]
    title: re.Pattern[str]
    qualifier: re.Pattern[str]
    takes_article: re.Pattern[str]
    catalogue_weight: float
    confidence: dict[Literal["name", "close name", "part of name", "edge", "either"], float]
    overlap: OverlapLimits
    facets: dict[str, Facet]
    relations: dict[str, Naming]
    patterns: tuple[Pattern, ...]
    identities: dict[str, dict[str, str]]


@cache
def load_rules() -> Rules:
    """The bundled rules."""
    file = RULES_FOLDER / "rules.toml"
    return Rules.parse(read_toml(file), str(file))


def curation_inputs() -> str:
    """A hash of the rule files, on which `curate` depends besides its arguments."""
    return digest({file.name: digest_file(file) for file in RULES_FOLDER.iterdir() if file.is_file()})
