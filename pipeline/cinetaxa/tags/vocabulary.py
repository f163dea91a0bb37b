"""The vocabulary that tags, genres and concept labels share, and clouds made from films' attributes."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from cinetaxa.features import Corpus, attribute_weights, sparse_matrix, unit_rows
from cinetaxa.tags.folding import Folding, fold
from cinetaxa.taxonomy import Taxonomy

HIERARCHY_INFLUENCE = 0.6
# "Films by genre" sorts other categories and says nothing about a film; "Films directed by Ang Lee" does.
_CONTAINER = re.compile(r"\bby [a-z]+\b|^(?i:films?|movies?)$")
_GENRE_WEIGHT = 0.5


def genres_of(items: pd.DataFrame) -> pd.Series:
    """One row for each genre of each film, indexed by the film's position."""
    genres = items["genres"].reset_index(drop=True).str.split("|").explode().astype("str")
    return genres[~genres.isin(["", "(no genres listed)", "unknown"])]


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
    ) -> None:
        """Tags are matched to the corpus's taxonomies, and to any others that are given."""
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
        parts = [*tags, self._genres, pd.Series(list(labels.values()), dtype="str")]
        ends = np.cumsum([len(part) for part in parts])
        written = np.arange(ends[-1]) < sum(map(len, tags))
        codes, self.names = fold(pd.concat(parts), folding, votes=written)
        *self.codes, self._genre_columns, concept_columns = np.split(codes, ends[:-1])
        self._written = set(np.unique(codes[written]).tolist())
        self._columns = dict(zip(labels, concept_columns.tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def matches(self) -> pd.DataFrame:
        """The concepts that people's tags match, as a table of `tag`, `taxonomy` and `concept`."""
        found = [
            (self.names[column], *concept)
            for concept, column in self._columns.items()
            if column in self._written and self._folding >= Folding.CONCEPTS
        ]
        return pd.DataFrame(sorted(found), columns=["tag", "taxonomy", "concept"], dtype="str")

    @cached_property
    def _broader(self) -> csr_array:
        """Columns × columns: `hierarchy_influence ** distance` from a tag to each concept above it."""
        nearest: dict[tuple[int, int], int] = {}
        for _, name, concept in self.matches.itertuples(index=False):
            tag = self._columns[name, concept]
            for ancestor, distance in self._taxonomies[name].ancestors(concept).items():
                if (above := self._columns.get((name, ancestor), tag)) != tag:
                    nearest[tag, above] = min(distance, nearest.get((tag, above), distance))
        rows, columns = np.array(list(nearest)).reshape(-1, 2).T
        weights = self._influence ** np.array(list(nearest.values()))
        return sparse_matrix(rows, columns, (len(self), len(self)), weights)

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
        concepts = zip(attributes.taxonomy, attributes.concepts, strict=True)
        columns = np.array([self._columns.get(concept, -1) for concept in concepts], int)
        known = np.flatnonzero(columns >= 0)
        graph = attributes.weights @ sparse_matrix(known, columns[known], (len(columns), len(self)))
        films = len(self._corpus.dataset.items)
        rarity = np.log((films + 1) / np.bincount(self._genre_columns)[self._genre_columns])
        genres = sparse_matrix(self._genres.index.to_numpy(), self._genre_columns, graph.shape, rarity)
        clouds = unit_rows(unit_rows(graph) + _GENRE_WEIGHT * unit_rows(genres))
        # The position of an unknown item, -1, picks the empty row at the end.
        positions = pd.Index(self._corpus.dataset.items["item"]).get_indexer(items)
        return vstack([clouds, csr_array((1, len(self)))], format="csr")[positions]
