"""The `Curated` class: the curated taxonomy with its films, evidence and mappings, and its storage."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather

from cinetaxa import datasets, rdf, taxonomy
from cinetaxa.curation.concepts import (
    CLOSE,
    CURATED,
    EXACT,
    GENRE,
    NARROW,
    Concept,
    Concepts,
    State,
    facets_of,
    lineages,
    parents_of,
    top_down,
    unmerged,
)
from cinetaxa.curation.edits.editor import Editor
from cinetaxa.curation.edits.file import Edit
from cinetaxa.curation.evidence import relation_matrix, stated_matrix
from cinetaxa.curation.lookup import NameIndex
from cinetaxa.curation.mappings import curated_ntriples
from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file
from cinetaxa.storage import RecordFormat
from cinetaxa.taxonomy import Taxonomy, distances, inverted

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from cinetaxa.linking import FilmGraph

log = logging.getLogger(__name__)

_RECORD_FILE = "curated.json"
_RECORD = RecordFormat(
    version=1,
    remedy="Run cinetaxa again.",
    encode=partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
)
_TABLES = ("catalogue", "evidence", "matches")
_BROAD = 0.05
"""Outside the genres, a concept that holds a larger share of the catalogue explains nothing."""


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
        habits: How often each witness confirms each concept, kept so that `extend` judges as `curate` did.
        telling_facets: The facets whose concepts can explain a recommendation.
        licences: The sources' licences.
        flagged: The edits that could not be applied, each with the reason.
    """

    base: str
    hierarchy: Concepts
    catalogue: pd.DataFrame
    evidence: pd.DataFrame
    matches: pd.DataFrame
    habits: Mapping[str, Mapping[str, float]]
    telling_facets: tuple[str, ...]
    licences: tuple[str, ...] = ()
    flagged: tuple[tuple[Edit, str], ...] = ()

    def __repr__(self) -> str:
        return f"<Curated: {len(self.iris):,} concepts, {len(self.catalogue):,} films>"

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The shown concepts, with one root for each facet. No edge is implied by a longer path."""
        parents = {}
        for id_ in sorted(self._shown):
            own = {each for parent in self.hierarchy[id_].parents for each in self._shown_as[parent]}
            parents[self.base + id_] = tuple(self.base + each for each in sorted(self._lowest(own)))
        return Taxonomy(
            name=CURATED,
            roots=tuple(self.base + id_ for id_ in self._shown if not parents[self.base + id_]),
            parents=parents,
            labels={self.base + id_: self.hierarchy[id_].label for id_ in sorted(self._shown)},
            language="en",
            topic=".",
        )

    @cached_property
    def items(self) -> pd.Index:
        """The films' ids, which are the rows of `members` and `direct`."""
        return pd.Index(self.catalogue["item"])

    @cached_property
    def iris(self) -> tuple[str, ...]:
        """The shown concepts, which are the columns of `members` and `direct`."""
        return tuple(self.base + id_ for id_ in self._shown)

    @cached_property
    def members(self) -> csr_array:
        """Films × concepts: 1 where the film is at or below the concept."""
        members = self._stated @ relation_matrix(self._lineages, list(self.hierarchy), self._shown)
        members.sort_indices()
        return members.astype(np.float32)

    @cached_property
    def direct(self) -> csr_array:
        """Films × concepts: 1 for each film's most specific concepts, headings aside."""
        implied = {id_: self._lineages[id_] - {id_} for id_ in self._shown}
        above = self.members.astype(bool) @ relation_matrix(implied, self._shown, self._shown)
        is_concept = np.array([not self.hierarchy[id_].heading for id_ in self._shown], np.float32)
        direct = (self.members - above).multiply(is_concept).tocsr()
        direct.eliminate_zeros()
        direct.sort_indices()
        return direct

    @cached_property
    def attributes(self) -> pd.DataFrame:
        """The `item` and `concept` of each entry of `direct`."""
        rows, columns = self.direct.nonzero()
        return pd.DataFrame({"item": self.items[rows], "concept": pd.Index(self.iris, dtype="str")[columns]})

    @cached_property
    def film_counts(self) -> dict[str, int]:
        """The number of films at or below each concept."""
        return dict(
            zip(self.iris, np.bincount(self.members.indices, minlength=len(self.iris)).tolist(), strict=True)
        )

    @cached_property
    def facets(self) -> dict[str, str]:
        """Each concept's facet, such as `genre`."""
        found = facets_of(self.hierarchy)
        return {self.base + id_: found[id_] for id_ in self._shown}

    @cached_property
    def synonyms(self) -> dict[str, tuple[str, ...]]:
        """Each concept's alternative labels."""
        return {self.base + id_: self.hierarchy[id_].synonyms for id_ in self._shown}

    @cached_property
    def top_genres(self) -> tuple[str, ...]:
        """The genres directly below the facet's root, headings aside."""
        tops = self.taxonomy.children.get(self.base + GENRE, ())
        return tuple(iri for iri in tops if not self.hierarchy[iri.removeprefix(self.base)].heading)

    @cached_property
    def telling(self) -> frozenset[str]:
        """The concepts that can explain why two films are alike: no year, nationality or heading."""
        most = max(20, _BROAD * len(self.items))
        return frozenset(
            iri
            for id_, iri in zip(self._shown, self.iris, strict=True)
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
        if not self._shown_as[id_]:
            raise InputError(f"{self.hierarchy[id_].label!r} has too few films to be shown in curated.")
        if (shown := self._shown_as[id_][0]) != id_:
            log.info("%s is folded into %s.", self.hierarchy[id_].label, self.hierarchy[shown].label)
        return self.base + shown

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
        return self.items[np.unique(self._by_concept[self._branch(concept)].indices)].tolist()

    def films(self, concept: str) -> pd.DataFrame:
        """The `item` and `title` of the films at or below a concept, and the `sources` that say so."""
        rows = self.evidence[np.isin(self.evidence["concept"].cat.codes, self._branch(concept))]
        said = (
            rows.loc[rows["accepted"], ["item", "source"]].drop_duplicates().sort_values(["item", "source"])
        )
        sources: dict[int, list[str]] = {}
        for position, source in zip(said["item"].cat.codes.tolist(), said["source"].tolist(), strict=True):
            sources.setdefault(position, []).append(source)
        films = self.catalogue[["item", "title"]].iloc[list(sources)].reset_index(drop=True)
        return films.assign(sources=pd.array([",".join(own) for own in sources.values()], dtype="str"))

    def why(self, film: str, concept: str | None = None) -> pd.DataFrame:
        """What was said of a film, named by title or id, at or below a concept, and what was accepted."""
        rows = self.evidence[self.evidence["item"] == datasets.find_item(self.catalogue, str(film))]
        if concept is not None:
            rows = rows[np.isin(rows["concept"].cat.codes, self._branch(concept))]
        rows = rows.astype(dict.fromkeys(["item", "concept", "source", "kind", "statement"], "str"))
        labels = [self.hierarchy[id_].label for id_ in rows["concept"]]
        table = rows.assign(concept=self.base + rows["concept"], label=pd.array(labels, dtype="str"))
        table = table.astype({"weight": float, "confidence": float}).round(2)
        columns = [
            "item",
            "concept",
            "label",
            "source",
            "kind",
            "statement",
            "weight",
            "confidence",
            "accepted",
        ]
        return table[columns].reset_index(drop=True)

    def concepts(self) -> pd.DataFrame:
        """The `concept`, `label`, `depth`, `films` and `facet` of each shown concept."""
        table = taxonomy.listing(self.taxonomy, "concepts", self.film_counts)
        return table.assign(facet=table["concept"].map(self.facets))

    def folded(self) -> pd.DataFrame:
        """The `concept`, `label` and `films` of each folded concept, and what it is folded `into`."""
        ids = list(self.hierarchy)
        counts = (self._stated @ relation_matrix(self._lineages, ids, ids)).sum(axis=0).tolist()
        rows = [
            (self.base + id_, concept.label, films, self.hierarchy[self._shown_as[id_][0]].label)
            for (id_, concept), films in zip(self.hierarchy.items(), counts, strict=True)
            if concept.state == State.FOLDED and not concept.heading and self._shown_as[id_]
        ]
        return pd.DataFrame(sorted(rows), columns=["concept", "label", "films", "into"])

    def mappings(self) -> pd.DataFrame:
        """Each mapping's `concept`, `label`, `source`, `iri`, `relation` and `confidence`.

        The relation leads from the curated concept to the source's. The mappings of a folded concept
        are narrower matches of its parents.
        """
        rows: dict[tuple[str, str, str], tuple] = {}
        for id_, source, iri, _, relation, confidence in self.matches.itertuples(index=False):
            state = self.hierarchy[id_].state
            if state != State.SHOWN and relation in (EXACT, CLOSE):
                relation = CLOSE if state == State.MERGED else NARROW
            for shown in self._lowest(set(self._shown_as[id_])):
                if state == State.SHOWN or not self.hierarchy[shown].heading:
                    row = self.base + shown, self.hierarchy[shown].label, source, iri, relation, confidence
                    rows.setdefault((shown, source, iri), row)
        columns = ["concept", "label", "source", "iri", "relation", "confidence"]
        return pd.DataFrame([rows[key] for key in sorted(rows)], columns=columns)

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
        editor, flagged = Editor(self.hierarchy, self.catalogue, self.base), []
        for edit in edits:
            try:
                editor.apply(edit)
            except InputError as error:
                flagged.append((edit, str(error)))
        evidence = editor.evidence(self.evidence)
        return replace(self, hierarchy=editor.concepts, evidence=evidence, flagged=(*self.flagged, *flagged))

    def ntriples(self) -> Iterator[str]:
        """The taxonomy as SKOS in N-Triples. A folded concept's name is a hidden label of its parents."""
        folded: dict[str, list[str]] = {}
        for id_, concept in self.hierarchy.items():
            for shown in self._shown_as[id_] if concept.state == State.FOLDED else ():
                if not self.hierarchy[shown].heading:
                    folded.setdefault(self.base + shown, []).append(concept.label)
        return curated_ntriples(self.taxonomy, self.synonyms, folded, self.mappings(), self.licences)

    def write_skos(self, path: str | Path) -> None:
        """Write `ntriples` atomically, in the RDF syntax that the extension names."""
        rdf.write_rdf(self.ntriples(), path, taxonomy.PREFIXES)

    def save(self, folder: str | Path) -> None:
        """Write to a folder, for `open` to read. Equal values give equal bytes."""
        Path(folder, _RECORD_FILE).unlink(missing_ok=True)  # so that a broken-off save never opens
        for name in _TABLES:
            table = pa.Table.from_pandas(getattr(self, name), preserve_index=False).replace_schema_metadata()
            with atomic_file(Path(folder, f"{name}.arrow")) as file:
                feather.write_feather(table.combine_chunks(), file)
        fields = {name: getattr(self, name) for name in ("base", "telling_facets", "licences", "habits")}
        _RECORD.write(Path(folder, _RECORD_FILE), fields | {"concepts": dict(self.hierarchy)})

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """Read a folder that `save` wrote."""
        with _RECORD.read(Path(folder, _RECORD_FILE)) as record:
            hierarchy = {
                id_: Concept(label, tuple(parents), tuple(synonyms), heading, State(state))
                for id_, (label, parents, synonyms, heading, state) in record["concepts"].items()
            }
            tables = {name: feather.read_feather(Path(folder, f"{name}.arrow")) for name in _TABLES}
            tables["catalogue"] = tables["catalogue"].astype({"year": "Int64"})
            return cls(
                base=record["base"],
                hierarchy=hierarchy,
                habits=record["habits"],
                telling_facets=tuple(record["telling_facets"]),
                licences=tuple(record["licences"]),
                **tables,
            )

    @cached_property
    def _shown(self) -> list[str]:
        return [id_ for id_, concept in self.hierarchy.items() if concept.state == State.SHOWN]

    @cached_property
    def _lineages(self) -> dict[str, frozenset[str]]:
        return lineages(self.hierarchy)

    @cached_property
    def _shown_as(self) -> dict[str, tuple[str, ...]]:
        """Each concept itself if it is shown, or else its nearest shown ancestors."""
        found: dict[str, tuple[str, ...]] = {}
        for id_ in top_down(self.hierarchy):
            concept = self.hierarchy[id_]
            above = dict.fromkeys(each for parent in concept.parents for each in found[parent])
            found[id_] = (id_,) if concept.state == State.SHOWN else tuple(above)
        return found

    def _lookup(self, text: str) -> str | None:
        id_ = self._index.get(text.strip().removeprefix("<").removesuffix(">").removeprefix(self.base))
        if id_ and self.hierarchy[id_ := unmerged(self.hierarchy, id_)].state == State.HIDDEN:
            raise InputError(f"{self.hierarchy[id_].label!r} is hidden by an edit of curated.")
        return id_

    def _lowest(self, ids: set[str]) -> set[str]:
        return ids.difference(*(self._lineages[id_] - {id_} for id_ in ids)) if len(ids) > 1 else ids

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.hierarchy)

    @cached_property
    def _stated(self) -> csr_array:
        return stated_matrix(self.evidence)

    @cached_property
    def _by_concept(self) -> csr_array:
        return self._stated.T.tocsr()

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        return inverted(parents_of(self.hierarchy))

    def _branch(self, concept: str) -> np.ndarray:
        """The positions in `hierarchy` of a concept and all below it."""
        below = list(distances(self._children, [self.id_of(concept)]))
        return self.evidence["concept"].cat.categories.get_indexer(below)
