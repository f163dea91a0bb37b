"""The concepts known so far: those of the outline files, and those added as names are read."""

import re
from collections.abc import Collection, Mapping

from cinetaxa.curation.building.rules import RULES_FOLDER, Facet, Naming, Rules
from cinetaxa.curation.building.schemes import Scheme
from cinetaxa.curation.concepts import Concept, Concepts, Visibility, home_facet, other_names
from cinetaxa.curation.name_keys import name_key, slug, words
from cinetaxa.errors import InputError
from cinetaxa.rdf import name_of
from cinetaxa.storage import digest
from cinetaxa.taxonomy import distances
from cinetaxa.text import one_line

_CONTINUATION = re.compile(r"\n\s+(?=[=>] )")
_MARK = re.compile(r" ([=>+<]) ")
_ROLE = re.compile(r"[^{]+ \{name\}")
"""A template such as "Directed by {name}", whose concept the bare name finds too."""


class FacetVocabulary:
    """A growing set of concepts, found by facet and name.

    Attributes:
        concepts: By id, the facets' roots first.
        parents: Each concept's parents, for searches.
        listed: The ids that the rules list.
        hybrids: Each hybrid genre's parts: Comedy and Romance for Romantic comedy.
        origins: The id of each unlisted concept, by the IRI or the fact in a source that it is named after.
        terms: The ids of the concepts that stand for one term of a thesaurus each.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.facets: dict[str, Facet] = {}
        self.concepts: dict[str, Concept] = {}
        self.parents: dict[str, tuple[str, ...]] = {}
        self.hybrids: dict[str, frozenset[str]] = {}
        self.origins: dict[str, str] = {}
        self.terms: dict[str, None] = {}
        self._ids: dict[tuple[str, str], str] = {}
        for name, facet in rules.facets.items():
            self.add_facet(name, facet)
        for name, facet in rules.facets.items():
            for outline in facet.vocabulary:
                self._read_outline(name, outline)
            if facet.others:
                self._put(self.others(name), Concept(facet.others, (name,), heading=True))
        self.listed = frozenset(self.concepts)

    def add_facet(self, name: str, facet: Facet) -> None:
        """Add a facet and its root, unless there is one of that name."""
        self.facets.setdefault(name, facet)
        if name not in self.concepts:
            self._put(name, Concept(facet.label, (), heading=True))

    def adopt(self, concepts: Concepts, origins: Mapping[str, str]) -> None:
        """Take over the concepts of an earlier curation, so that names and origins find them again."""
        for id_, concept in concepts.items():
            self._put(id_, concept)
        self.origins.update(origins)
        for facet in sorted({*map(home_facet, concepts)} - self.facets.keys()):
            self.facets[facet] = Facet(label=facet, inherited=True)

    def note_origin(self, origin: str, id_: str) -> None:
        """Note what in a source a concept is named after, unless the rules name it."""
        if id_ not in self.listed:
            self.origins.setdefault(origin, id_)

    def find(self, facet: str, name: str) -> str | None:
        """The concept that the rules list in a facet under this name."""
        return self._ids.get((facet, self._key(facet, name)))

    def phrases(self, facets: list[str]) -> dict[str, str]:
        """The listed concepts of these facets by `name_key`. An earlier facet wins a shared name."""
        found: dict[str, str] = {}
        for wanted in facets:
            for (facet, key), id_ in self._ids.items():
                if facet == wanted and not self.concepts[id_].heading:
                    found.setdefault(name_key(key), id_)
        return found

    def named(self, naming: Naming, **groups: str) -> str | None:
        """The concept that a rule makes of a pattern's groups. It is added if it is new."""
        facet, name = naming.facet, naming.name.format(**groups)
        bare = self.rules.qualifier.sub("", name)
        for asked in (facet, *naming.or_facets):
            if found := (name != bare and self.find(asked, name)) or self._find_qualified(asked, bare):
                return found
        if not words(bare):
            return None
        under = naming.under.format(**groups)
        if not under and (pattern := self.facets[facet].parent) and (match := pattern.fullmatch(bare)):
            under = match[1]
        parents = (self.find(facet, under) or self.add(facet, under),) if under else ()
        is_role = self.facets[facet].proper and _ROLE.fullmatch(naming.name)
        synonyms = (self.rules.qualifier.sub("", groups["name"]),) if is_role else ()
        return self.add(facet, bare, parents, naming.labels, synonyms)

    def _find_qualified(self, facet: str, name: str) -> str | None:
        """The listed concept of a name, which may add one above: "Paris, France", not "Paris, Texas"."""
        own, _, above = name.partition(", ")
        if above and (id_ := self.find(facet, own)):
            return id_ if self.find(facet, above) in self.lineage(id_) else None
        return self.find(facet, name)

    def lineage(self, id_: str) -> Collection[str]:
        """A concept and its ancestors."""
        return distances(self.parents, [id_])

    def add(
        self,
        facet: str,
        name: str,
        parents: tuple[str, ...] = (),
        labels: str = "",
        synonyms: tuple[str, ...] = (),
    ) -> str:
        """The id of a concept that the rules do not list. Without parents, it goes to the facet's others."""
        id_ = f"{facet}/{self._key(facet, name).replace(' ', '-') or slug(name)}"
        if id_ not in self.concepts:
            label = self._label(facet, name, labels)
            names = other_names(label, [one_line(name), *synonyms])
            self._put(id_, Concept(label, parents or (self.others(facet),), names))
        return id_

    def add_term(self, facet: str, thesaurus: Scheme, iri: str, parents: tuple[str, ...]) -> str:
        """Add a thesaurus's term, and return its id. That follows from the IRI, so it outlasts the label."""
        label, source = thesaurus.labels[iri], thesaurus.taxonomy
        self.add_facet(
            facet, Facet(label=thesaurus.name.capitalize(), inherited=True, telling=True, min_films=1)
        )
        id_ = f"{facet}/{slug(name_of(iri))}"
        if id_ in self.concepts:
            id_ += f"-{digest(iri)[:6]}"
        language = source.label_languages.get(iri, source.language) or "en"
        self._put(id_, Concept(self._label(facet, label), parents or (facet,), language=language))
        self.terms[id_] = None
        return id_

    def place(self, id_: str, parents: tuple[str, ...]) -> None:
        """Replace a concept's parents."""
        self._put(id_, self.concepts[id_]._replace(parents=parents))

    def add_synonym(self, id_: str, name: str) -> None:
        """Give a concept another name."""
        self._put(id_, self.concepts[id_].also_called([name]))

    def is_unplaced(self, id_: str) -> bool:
        """Whether a concept was added without a parent of its own."""
        return id_ not in self.listed and self.parents[id_] == (self.others(home_facet(id_)),)

    def others(self, facet: str) -> str:
        """The parent of a facet's concepts that have no other: a heading for them, or else the root."""
        return f"{facet}/others" if self.facets[facet].others else facet

    def _put(self, id_: str, concept: Concept) -> None:
        self.concepts[id_], self.parents[id_] = concept, concept.parents

    def _key(self, facet: str, name: str) -> str:
        return " ".join(words(name)) if self.facets[facet].proper else name_key(name)

    def _label(self, facet: str, name: str, labels: str = "") -> str:
        template = labels or self.facets[facet].labels
        if template.endswith(" {}") and self.rules.takes_article.fullmatch(name):
            name = f"the {name}"
        label = one_line(template.format(name))
        return label[0].upper() + label[1:]

    def _read_outline(self, facet: str, outline: str) -> None:
        """Add the concepts of an outline file, whose format its first lines describe."""
        file = RULES_FOLDER / f"{outline}.txt"
        path = [facet]
        more_parents = []
        for line in _CONTINUATION.sub(" ", file.read_text("utf-8")).splitlines():
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            del path[(len(line) - len(line.lstrip())) // 2 + 1 :]
            for entry in line.strip().split("; "):
                name, *marked = _MARK.split(entry)
                id_ = latest = self.find(facet, name) or self._list(facet, name, path[-1])
                for mark, other in zip(marked[::2], marked[1::2], strict=True):
                    if mark == ">":
                        latest = self._list(facet, other, id_, Visibility.FOLDED)
                    elif mark == "=":
                        self._ids[facet, self._key(facet, other)] = latest
                        self.add_synonym(latest, other)
                    else:
                        more_parents.append((latest, mark, other))
            path.append(id_)
        for id_, mark, name in more_parents:
            if not (parent := self.find(facet, name)):
                raise InputError(f"{file}: {name!r} is named as a parent, but is not listed.")
            self.place(id_, (*self.parents[id_], parent))
            if mark == "+":
                self.hybrids[id_] = frozenset([self.parents[id_][0], parent])

    def _list(self, facet: str, name: str, parent: str, state: Visibility = Visibility.SHOWN) -> str:
        heading, name = name.endswith(":"), name.removesuffix(":")
        id_ = self._ids[facet, self._key(facet, name)] = f"{facet}/{slug(name)}"
        concept = Concept(name if heading else self._label(facet, name), (parent,), (), heading, state)
        self._put(id_, concept.also_called([name]))
        return id_
