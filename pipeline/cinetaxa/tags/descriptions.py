"""Item descriptions, the input of tag prediction: title, text, year, genres, attributes and people."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from cinetaxa.datasets import RowLocator, read_table
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, FilmGraph
from cinetaxa.rdf import name_of
from cinetaxa.tags.vocabulary import genres_of

FIELDS = ("title", "text", "year", "genres", "attributes", "ancestors", "people")
"""The columns of a table of descriptions. All are text; the last four hold one name a line."""

ITEM_HEADINGS = ("item id", "movie id", "film id", "id", "movie", "film", "programme", "program")
_HEADINGS = {
    "item": ITEM_HEADINGS,
    "title": ("name",),
    "text": ("description", "desc", "abstract", "overview", "plot", "summary", "synopsis"),
    "genres": ("genre", "categories", "category"),
}


def as_descriptions(table: pd.DataFrame) -> pd.DataFrame:
    """A table with exactly the columns of `FIELDS`, as text. Those that it lacked are empty."""
    return table.reindex(columns=list(FIELDS)).astype("str").fillna("")


def _joined_names(table: pd.DataFrame, column: str, name: Callable[[str], str] = str) -> pd.Series:
    """For each item of a table, the names of its values, one a line."""
    codes, values = pd.factorize(table[column])
    names = [name(value) for value in values.tolist()]
    lines = defaultdict(list)
    for item, code in zip(table["item"].tolist(), codes.tolist(), strict=True):
        lines[item].append(names[code])
    return pd.Series({item: "\n".join(found) for item, found in lines.items()}, dtype="str")


def _graph_fields(graph: FilmGraph) -> dict[str, pd.Series]:
    parents = graph.taxonomy.parents

    def above(concept: str) -> str:
        """The labels of a concept's parents and grandparents. Higher ones are too common to help."""
        near = {one for parent in parents[concept] for one in (parent, *parents[parent])}
        return "\n".join(map(graph.taxonomy.label, sorted(near)))

    return {
        "text": _joined_names(graph.abstracts, "text"),
        "attributes": _joined_names(graph.attributes, "concept", graph.taxonomy.label),
        "ancestors": _joined_names(graph.attributes, "concept", above),
        "people": _joined_names(graph.people, "person", name_of),
    }


def film_descriptions(corpus: Corpus) -> pd.DataFrame:
    """The catalogue's descriptions, indexed by item. Taggings are never read."""
    films = corpus.dataset.items.set_index("item")
    genres = genres_of(films)
    genres = _joined_names(pd.DataFrame({"item": films.index[genres.index], "genre": genres.array}), "genre")
    table = as_descriptions(films[["title", "year"]].assign(text=films["description"], genres=genres))
    for name in sorted(corpus.graphs):
        for field, lines in _graph_fields(corpus.graphs[name]).items():
            table[field] += "\n" + lines.reindex(table.index, fill_value="")
    return table


def read_descriptions(path: str | Path) -> pd.DataFrame:
    """Read a table of `item` and any of `title`, `description` and `genres`, indexed by item."""
    table = read_table(path, _HEADINGS, required=["item"])
    if len(table.columns) == 1:
        raise InputError(f"{path} has no column named description, title or genres.")
    table = table.drop_duplicates()
    origin = RowLocator(str(path))
    origin.refuse(table["item"], table["item"] == "", "the item is empty.")
    origin.refuse(table["item"], table["item"].duplicated(), "this item was already described otherwise.")
    table = as_descriptions(table.set_index("item"))
    return table.assign(genres=table["genres"].str.replace(r"\s*[|,;]\s*", "\n", regex=True))
