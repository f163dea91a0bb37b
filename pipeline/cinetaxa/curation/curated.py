"""The `Curated` class: the curated taxonomy with its films, evidence and mappings."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from cinetaxa import datasets, rdf, taxonomy
from cinetaxa.columns import is_in
from cinetaxa.curation.concepts import CURATED, GENRE, Visibility, facet_of, unmerged
from cinetaxa.curation.edits.editor import Editor
from cinetaxa.curation.edits.file import Edit
from cinetaxa.curation.evidence import count_films, relation_matrix, stated_matrix
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.curation.lookup import NameIndex, without_base
from cinetaxa.curation.mappings import mapping_table
from cinetaxa.curation.skos import curated_ntriples
from cinetaxa.curation.stored import read_fields, write_fields
from cinetaxa.errors import InputError
from cinetaxa.taxonomy import Taxonomy, lowest

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from cinetaxa.linking import FilmGraph

log = logging.getLogger(__name__)

_BROAD_SHARE, _BROAD_FILMS = 0.05, 20
"""Outside the genres, a concept with more than this share of the films, and this many, explains nothing."""


@dataclass(frozen=True, eq=False, repr=False)
class Curated:
    """The curated taxonomy of one catalogue. Its methods name concepts by IRI, and its fields by id.

    Attributes:
        base: What turns an id, such as `genre/western`, into an IRI.
        hierarchy: Every concept by id, including those that are folded, hidden or merged.
        catalogue: `item`, `title`, `year` and a `fingerprint` of each film.
        evidence: One row for each statement: `item`, `concept`, `source`, `kind`, `statement`, `weight`,
            the `confidence` that the film belongs to the concept, and whether that was `accepted`.
        matches: The mappings of `hierarchy` to the sources' concepts.
        origins: The id of the concept that is named after each IRI or fact of a source, for keeping ids.
        habits: How often each witness confirms each concept, kept so that `extend` judges as `curate` did.
        telling_facets: The facets whose concepts can explain a recommendation.
        licences: The sources' licences.
        flagged: The edits that could not be applied, each with the reason.
    """

    base: str
    hierarchy: Hierarchy
    catalogue: pd.DataFrame
    evidence: pd.DataFrame
    matches: pd.DataFrame
    origins: Mapping[str, str]
    habits: Mapping[str, Mapping[str, float]]
    telling_facets: tuple[str, ...]
    licences: tuple[str, ...] = ()
    flagged: tuple[tuple[Edit, str], ...] = ()

    def __repr__(self) -> str:
        return f"<Curated: {len(self.iris):,} concepts, {len(self.catalogue):,} films>"

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The shown concepts, with one root for each facet. No edge is implied by a longer path."""
        hierarchy, parents, labels = self.hierarchy.with_ancestors(self.hierarchy.shown), {}, {}
        for id_ in sorted(hierarchy.shown):
            above = {each for parent in hierarchy[id_].parents for each in hierarchy.shown_as[parent]}
            parents[self.base + id_] = tuple(self.base + each for each in lowest(hierarchy.parents, above))
            labels[self.base + id_] = hierarchy[id_].label
        roots = tuple(iri for iri in self.iris if not parents[iri])
        languages = {self.base + id_: hierarchy[id_].language for id_ in hierarchy.shown}
        foreign = {iri: tag for iri, tag in languages.items() if tag != "en"}
        # Every label is on topic, so that `check` finds no drift.
        return Taxonomy(CURATED, roots, parents, labels, language="en", topic=".", label_languages=foreign)

    @cached_property
    def items(self) -> pd.Index:
        """The films' ids, which are the rows of `members` and `direct`."""
        return pd.Index(self.catalogue["item"])

    @cached_property
    def iris(self) -> tuple[str, ...]:
        """The shown concepts, which are the columns of `members` and `direct`."""
        return tuple(self.base + id_ for id_ in self.hierarchy.shown)

    @cached_property
    def members(self) -> csr_array:
        """Films × concepts: 1 where the film is at or below the concept."""
        hierarchy = self.hierarchy
        above = relation_matrix(hierarchy.lineages, list(hierarchy), hierarchy.shown)
        return (stated_matrix(self.evidence) @ above).sorted_indices().astype(np.float32)

    @cached_property
    def direct(self) -> csr_array:
        """Films × concepts: 1 for each film's most specific concepts, headings aside."""
        hierarchy, shown = self.hierarchy, self.hierarchy.shown
        ancestors = {id_: hierarchy.lineages[id_] - {id_} for id_ in shown}
        implied = self.members.astype(bool) @ relation_matrix(ancestors, shown, shown)
        is_concept = np.array([not hierarchy[id_].heading for id_ in shown], np.float32)
        direct = (self.members - implied).multiply(is_concept).tocsr()
        direct.eliminate_zeros()
        return direct.sorted_indices()

    @cached_property
    def attributes(self) -> pd.DataFrame:
        """The `item` and `concept` of each entry of `direct`."""
        rows, columns = self.direct.nonzero()
        return pd.DataFrame({"item": self.items[rows], "concept": pd.Index(self.iris, dtype="str")[columns]})

    @cached_property
    def film_counts(self) -> dict[str, int]:
        """The number of films at or below each concept."""
        counts = np.bincount(self.members.indices, minlength=len(self.iris))
        return dict(zip(self.iris, counts.tolist(), strict=True))

    @cached_property
    def facets(self) -> dict[str, str]:
        """Each concept's facet, such as `genre`."""
        return {self.base + id_: facet_of(self.hierarchy, id_) for id_ in self.hierarchy.shown}

    @cached_property
    def synonyms(self) -> dict[str, tuple[str, ...]]:
        """Each concept's alternative labels."""
        return {self.base + id_: self.hierarchy[id_].synonyms for id_ in self.hierarchy.shown}

    @cached_property
    def top_genres(self) -> tuple[str, ...]:
        """The genres directly below the facet's root, headings aside."""
        tops = self.taxonomy.children.get(self.base + GENRE, ())
        return tuple(iri for iri in tops if not self.hierarchy[iri.removeprefix(self.base)].heading)

    @cached_property
    def telling(self) -> frozenset[str]:
        """The concepts that can explain why two films are alike: no year, nationality or heading."""
        most = max(_BROAD_FILMS, _BROAD_SHARE * len(self.items))
        return frozenset(
            iri
            for id_, iri in zip(self.hierarchy.shown, self.iris, strict=True)
            if self.facets[iri] in self.telling_facets
            and not self.hierarchy[id_].heading
            and (self.facets[iri] == GENRE or self.film_counts[iri] <= most)
        )

    def find(self, text: str) -> str:
        """The IRI of the shown concept with this IRI, id, label or synonym, or of the one it is folded into.

        Raises:
            InputError: No concept has the name, or several have and none is a genre.
        """
        id_ = self.id_of(text)
        label, shown = self.hierarchy[id_].label, self.hierarchy.shown_as[id_]
        if not shown:
            raise InputError(f"{label!r} has too few films to be shown in curated.")
        if shown[0] != id_:
            log.info("%s is folded into %s.", label, self.hierarchy[shown[0]].label)
        return self.base + shown[0]

    def knows(self, text: str) -> bool:
        """Whether a text names a concept. An ambiguous or hidden name raises `InputError`."""
        return self._lookup(text) is not None

    def id_of(self, text: str) -> str:
        """The id of the concept that a text names, whether shown or folded. Errors are those of `find`."""
        if (id_ := self._lookup(text)) is None:
            raise self._index.unknown(text)
        return id_

    def items_under(self, concept: str) -> list[str]:
        """The ids of the films at or below a concept. A folded concept gives its own films only."""
        is_member = self._is_about(concept) & self.evidence["accepted"].to_numpy()
        return self.items[np.unique(self.evidence["item"].array.codes[is_member])].tolist()

    def films(self, concept: str) -> pd.DataFrame:
        """The `item` and `title` of the films at or below a concept, and the `sources` that say so."""
        said = self.evidence[self._is_about(concept) & self.evidence["accepted"]]
        sources: dict[int, list[str]] = {}
        for position, source in sorted(
            set(zip(said["item"].cat.codes, said["source"].tolist(), strict=True))
        ):
            sources.setdefault(position, []).append(source)
        films = self.catalogue[["item", "title"]].iloc[list(sources)].reset_index(drop=True)
        return films.assign(sources=pd.array([",".join(own) for own in sources.values()], dtype="str"))

    def why(self, film: str, concept: str | None = None) -> pd.DataFrame:
        """What was said of a film, named by title or id, at or below a concept, and what was accepted.

        `weight` is how surely the statement means the concept, whoever made it.
        """
        wanted = self.evidence["item"] == datasets.find_item(self.catalogue, film)
        rows = self.evidence[wanted if concept is None else wanted & self._is_about(concept)]
        texts = dict.fromkeys(["item", "concept", "source", "kind", "statement"], "str")
        table = rows.astype(texts | {"weight": float, "confidence": float}).round(2).reset_index(drop=True)
        table.insert(2, "label", pd.array([self.hierarchy[id_].label for id_ in table["concept"]], "str"))
        return table.assign(concept=self.base + table["concept"])

    def concepts(self) -> pd.DataFrame:
        """The `concept`, `label`, `depth`, `films` and `facet` of each shown concept."""
        table = taxonomy.listing(self.taxonomy, "concepts", self.film_counts)
        return table.assign(facet=table["concept"].map(self.facets))

    def folded(self) -> pd.DataFrame:
        """The `concept`, `label` and `films` of each folded concept, and what it is folded `into`."""
        hierarchy, films = self.hierarchy, count_films(self.evidence, self.hierarchy.lineages)
        rows = [
            (self.base + id_, concept.label, films[id_], hierarchy[hierarchy.shown_as[id_][0]].label)
            for id_, concept in hierarchy.items()
            if concept.state == Visibility.FOLDED and not concept.heading and hierarchy.shown_as[id_]
        ]
        return pd.DataFrame(sorted(rows), columns=["concept", "label", "films", "into"])

    def mappings(self) -> pd.DataFrame:
        """Each mapping's `concept`, `label`, `source`, `iri`, `relation` and `confidence`.

        The relation leads from the curated concept to the source's. The mappings of a folded concept
        are narrower matches of its parents.
        """
        return mapping_table(self.hierarchy, self.matches, self.base)

    def unused(self, graphs: Mapping[str, FilmGraph]) -> pd.DataFrame:
        """The `concept`, `label`, `source` and `films` of the sources' attributes that map to no concept."""
        mapped = set(self.mappings()["iri"])
        rows = [
            (iri, graph.taxonomy.label(iri), name, films)
            for name, graph in sorted(graphs.items())
            for iri, films in sorted(graph.attributes["concept"].value_counts().items())
            if iri not in mapped
        ]
        return pd.DataFrame(rows, columns=["concept", "label", "source", "films"])

    def edited(self, edits: Iterable[Edit]) -> Self:
        """A copy with these edits applied in order. Those that do not apply are listed in `flagged`."""
        if not (edits := list(edits)):
            return self
        editor = Editor(self.hierarchy, self.catalogue, self.base)
        flagged = editor.replay(edits)
        hierarchy, evidence = editor.result(self.evidence)
        return replace(self, hierarchy=hierarchy, evidence=evidence, flagged=(*self.flagged, *flagged))

    def ntriples(self, under: str | None = None) -> Iterator[str]:
        """The taxonomy, or the branch `under` a concept, as SKOS in N-Triples."""
        graph = self.taxonomy if under is None else self.taxonomy.branch(self.find(under))
        return curated_ntriples(graph, self.hierarchy, self.base, self.mappings(), self.licences)

    def write_skos(self, path: str | Path, under: str | None = None) -> None:
        """Write `ntriples` atomically, in the RDF syntax that the extension names."""
        rdf.write_rdf(self.ntriples(under), path, taxonomy.PREFIXES)

    def save(self, folder: str | Path) -> None:
        """Write to a folder, for `open` to read. Equal values give equal bytes."""
        write_fields(vars(self), Path(folder))

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """Read a folder that `save` wrote."""
        return cls(**read_fields(Path(folder)))

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.hierarchy)

    def _lookup(self, text: str) -> str | None:
        id_ = self._index.get(without_base(text, self.base))
        if id_ and self.hierarchy[id_ := unmerged(self.hierarchy, id_)].state == Visibility.HIDDEN:
            raise InputError(f"{self.hierarchy[id_].label!r} is hidden by an edit of curated.")
        return id_

    def _is_about(self, concept: str) -> np.ndarray:
        """Which rows of the evidence are at or below a concept."""
        concepts = self.evidence["concept"].array
        return is_in(concepts.categories, self.hierarchy.at_or_below(self.id_of(concept)))[concepts.codes]
