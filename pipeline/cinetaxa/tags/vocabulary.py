"""The vocabulary that tags, genres and concept labels share, and clouds made from films' attributes."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, vstack

from cinetaxa.curation import CURATED, Curated
from cinetaxa.features import Attributes, Corpus, attribute_weights, sparse_matrix, unit_rows
from cinetaxa.tags.folding import Folding, fold, lower, topic
from cinetaxa.taxonomy import Taxonomy

HIERARCHY_INFLUENCE = 0.6
# "Films by genre" sorts other categories and says nothing about a film; "Films directed by Ang Lee" does.
_CONTAINER = re.compile(r"\bby [a-z]+\b|^(?i:films?|movies?)$")
_PERIOD = re.compile(r"\d{4}s?(?: films?)?")
_SAYS_LITTLE = re.compile(rf"^{_PERIOD.pattern}$|-language films?$|^q\d+$", re.IGNORECASE)
_GENRE_WEIGHT = 0.5


def genres_of(items: pd.DataFrame) -> pd.Series:
    """One row for each genre of each film, indexed by the film's position."""
    genres = items["genres"].reset_index(drop=True).str.split("|").explode().astype("str")
    return genres[~genres.isin(["", "(no genres listed)", "unknown"])]


def _names_in(curated: Curated) -> list[tuple[str, str]]:
    """Each label and synonym of a concept, with the concept. Facets and headings name no topic."""
    taxonomy = curated.taxonomy
    return [
        (name, iri)
        for iri in curated.iris
        if iri not in taxonomy.roots and not curated.hierarchy[iri.removeprefix(curated.base)].heading
        for name in (taxonomy.label(iri), *curated.synonyms[iri])
    ]


@lru_cache(maxsize=1)
def _vague_topics(curated: Curated) -> set[str]:
    """The topics that occur only in facets, such as countries, that explain no recommendation."""
    topics = [(topic(lower(name)), curated.facets[iri]) for name, iri in _names_in(curated)]
    return {name for name, _ in topics} - {name for name, facet in topics if facet in curated.telling_facets}


def telling_tags(names: Sequence[str], curated: Curated | None) -> np.ndarray:
    """Mark the tags that are worth giving as a reason: no period, language, nationality or bare id."""
    vague = _vague_topics(curated) if curated else set()
    return np.array([not (_SAYS_LITTLE.search(name) or topic(name) in vague) for name in names], bool)


class Vocabulary:
    """The columns of clouds: tags, genres and concept labels, folded together.

    A tag matches the concepts whose column it shares.

    Attributes:
        names: Each column's name: the spelling that people use most, or else the concept's label.
        codes: For each of the given lists of tags, each tag's column.
    """

    def __init__(
        self,
        tags: Sequence[pd.Series],
        corpus: Corpus | None,
        folding: Folding,
        hierarchy_influence: float = HIERARCHY_INFLUENCE,
        *,
        taxonomies: Sequence[Taxonomy] = (),
        curated: Curated | None = None,
    ) -> None:
        """Tags are matched to the corpus's taxonomies, and to any others that are given.

        The labels and synonyms of `curated` add to `matches`, but bring no ancestors into a cloud.
        """
        self._corpus, self._folding, self._influence = corpus, folding, hierarchy_influence
        self._taxonomies = {taxonomy.name: taxonomy for taxonomy in taxonomies if folding >= Folding.CONCEPTS}
        self._taxonomies |= {name: graph.taxonomy for name, graph in corpus.graphs.items()} if corpus else {}
        labels = {
            (name, concept): label
            for name, taxonomy in self._taxonomies.items()
            for concept in taxonomy.parents
            if concept not in taxonomy.roots and not _CONTAINER.search(label := taxonomy.label(concept))
        }
        self._genres = genres_of(corpus.dataset.items) if corpus else pd.Series(dtype="str")
        synonyms = _names_in(curated) if curated else []
        texts = list(labels.values()), [name for name, _ in synonyms]
        parts = [*tags, self._genres, *(pd.Series(names, dtype="str") for names in texts)]
        ends = np.cumsum([len(part) for part in parts])
        written = np.arange(ends[-1]) < sum(map(len, tags))
        codes, self.names = fold(pd.concat(parts), folding, votes=written)
        *self.codes, self._genre_columns, concept_columns, synonym_columns = np.split(codes, ends[:-1])
        self._written = set(np.unique(codes[written]).tolist())
        self._columns = dict(zip(labels, concept_columns.tolist(), strict=True))
        self._curated = {(at, iri) for at, (_, iri) in zip(synonym_columns.tolist(), synonyms, strict=True)}

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def matches(self) -> pd.DataFrame:
        """The concepts that people's tags match, as a table of `tag`, `taxonomy` and `concept`."""
        concepts = [(column, *concept) for concept, column in self._columns.items()]
        concepts += [(column, CURATED, iri) for column, iri in self._curated]
        found = [
            (self.names[column], taxonomy, concept)
            for column, taxonomy, concept in concepts
            if column in self._written and self._folding >= Folding.CONCEPTS
        ]
        return pd.DataFrame(sorted(found), columns=["tag", "taxonomy", "concept"], dtype="str")

    def _ancestors(self, concepts: Iterable[tuple[str, str]]) -> csr_array:
        """Columns × columns: `hierarchy_influence ** distance` from these concepts to each one above."""
        nearest: dict[tuple[int, int], int] = {}
        for name, concept in concepts:
            tag = self._columns[name, concept]
            for ancestor, distance in self._taxonomies[name].ancestors(concept).items():
                if (above := self._columns.get((name, ancestor), tag)) != tag:
                    nearest[tag, above] = min(distance, nearest.get((tag, above), distance))
        rows, columns = np.array(list(nearest)).reshape(-1, 2).T
        weights = self._influence ** np.array(list(nearest.values()))
        return sparse_matrix(rows, columns, (len(self), len(self)), weights)

    @cached_property
    def _broader(self) -> csr_array:
        return self._ancestors(
            concept
            for concept, column in self._columns.items()
            if column in self._written and self._folding >= Folding.CONCEPTS
        )

    def with_ancestors(self, clouds: csr_array) -> csr_array:
        """The clouds with their tags' ancestors added, so that `cyberpunk` meets `sci-fi`."""
        return clouds + clouds @ self._broader

    def attribute_clouds(self, items: pd.Index) -> csr_array:
        """Items × columns: clouds of genres, attributes and ancestors, weighted by rarity, at length 1.

        An item that is not a film of the corpus has an empty cloud.
        """
        if self._corpus is None:
            return csr_array((len(items), len(self)))
        attributes = attribute_weights(self._corpus, hierarchy_influence=self._influence)
        graph = attributes.weights @ self._columns_of(attributes)
        films = len(self._corpus.dataset.items)
        rarity = np.log((films + 1) / np.bincount(self._genre_columns)[self._genre_columns])
        genres = sparse_matrix(self._genres.index.to_numpy(), self._genre_columns, graph.shape, rarity)
        clouds = unit_rows(unit_rows(graph) + _GENRE_WEIGHT * unit_rows(genres))
        # The position of an unknown item, -1, picks the empty row at the end.
        positions = pd.Index(self._corpus.dataset.items["item"]).get_indexer(items)
        return vstack([clouds, csr_array((1, len(self)))], format="csr")[positions]

    def stated_clouds(self, corpus: Corpus) -> csr_array:
        """Films × columns: 1 for a genre or attribute, however many sources state it; less for ancestors.

        Years and decades are left out, since the catalogue gives every film's.
        """
        attributes = attribute_weights(corpus, hierarchy_influence=0)
        graph = attributes.direct @ self._columns_of(attributes)
        stated = (
            graph + sparse_matrix(self._genres.index.to_numpy(), self._genre_columns, graph.shape)
        ).sign()
        undated = diags_array(
            [float(not _PERIOD.fullmatch(name)) for name in self.names], shape=(len(self),) * 2
        )
        return (stated + stated @ self._ancestors(self._columns)).minimum(1) @ undated

    def _columns_of(self, attributes: Attributes) -> csr_array:
        """Concepts × columns, with 1 in each concept's column. Roots and containers have none."""
        concepts = zip(attributes.taxonomy, attributes.concepts, strict=True)
        columns = np.array([self._columns.get(concept, -1) for concept in concepts], int)
        known = np.flatnonzero(columns >= 0)
        return sparse_matrix(known, columns[known], (len(columns), len(self)))
