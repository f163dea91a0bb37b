"""The links from a corpus's taggings into its graphs, in a form that can be stored."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from cinetaxa.features import Corpus
from cinetaxa.files import write_text
from cinetaxa.tags.folding import Folding
from cinetaxa.tags.vocabulary import Vocabulary

_FILE = "concepts.json"


@dataclass(frozen=True, eq=False)
class TagConcepts:
    """The concepts that people's tags name, and the pages of the tagged films.

    Attributes:
        matches: Rows of a folded tag, a taxonomy's name and a concept's IRI.
        meanings: The concepts of each tag that has any, by the tag as it was written.
        pages: Rows of an item and an IRI that it is linked to.
    """

    matches: list[list[str]]
    meanings: dict[str, list[str]]
    pages: list[list[str]]

    @classmethod
    def of(cls, corpus: Corpus, folding: Folding = Folding.CONCEPTS) -> Self:
        """Match a corpus's tags to its sources' taxonomies and to `curated`."""
        taggings = corpus.dataset.taggings
        vocabulary = Vocabulary([taggings["tag"]], corpus, folding, curated=corpus.curated)
        matches = vocabulary.matches.to_numpy().tolist()
        concepts: dict[str, list[str]] = {}
        for tag, _, concept in matches:
            concepts.setdefault(tag, []).append(concept)
        columns = dict(zip(taggings["tag"].tolist(), vocabulary.codes[0].tolist(), strict=True))
        meanings = {
            tag: found for tag, at in columns.items() if (found := concepts.get(vocabulary.names[at]))
        }
        tagged = set(taggings["item"].unique())
        links = (
            graph.links[["item", "iri"]].to_numpy().tolist() for _, graph in sorted(corpus.graphs.items())
        )
        return cls(matches, meanings, [row for rows in links for row in rows if row[0] in tagged])

    def to_frame(self) -> pd.DataFrame:
        """The matches as a table of `tag`, `taxonomy` and `concept`."""
        return pd.DataFrame(self.matches, columns=["tag", "taxonomy", "concept"], dtype="str")

    def save(self, folder: Path) -> None:
        write_text(folder / _FILE, json.dumps(vars(self)))

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / _FILE).read_bytes()))
