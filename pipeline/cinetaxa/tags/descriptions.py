"""What is known of an item besides its tags: all that a prediction may read."""

from pathlib import Path

import pandas as pd

from cinetaxa.datasets import read_table
from cinetaxa.datasets.origin import Origin
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, FilmGraph
from cinetaxa.tags.vocabulary import genres_of
from cinetaxa.taxonomy.names import name_of

FIELDS = ("title", "text", "year", "genres", "attributes", "ancestors", "people")
"""The columns of a table of descriptions. All are text; the last four hold one name a line."""

ITEM_HEADINGS = ("item id", "movie id", "film id", "id", "movie", "film", "programme", "program")
_HEADINGS = {
    "item": ITEM_HEADINGS,
    "title": ("name",),
    "text": ("description", "desc", "abstract", "overview", "plot", "summary", "synopsis"),
    "genres": ("genre", "categories", "category"),
}


def descriptions(table: pd.DataFrame) -> pd.DataFrame:
    """The table with every field, absent ones empty."""
    return table.reindex(columns=list(FIELDS)).astype("str").fillna("")


def _lines(parts: list[pd.Series], items: pd.Index) -> pd.Series:
    lines: dict[str, dict[str, None]] = {}
    for part in parts:
        for item, line in zip(part.index.tolist(), part.tolist(), strict=True):
            lines.setdefault(item, {})[line] = None
    return pd.Series(["\n".join(lines.get(item, ())) for item in items.tolist()], items, dtype="str")


def _ancestors(graph: FilmGraph) -> pd.Series:
    concepts = graph.attributes.set_index("item")["concept"]
    above = {concept: "\n".join(graph.taxonomy.ancestors(concept)) for concept in concepts.unique()}
    return concepts.map(above)


def film_descriptions(corpus: Corpus) -> pd.DataFrame:
    """The catalogue's descriptions, indexed by item. Taggings are never read."""
    films = corpus.dataset.items.set_index("item")
    graphs = [corpus.graphs[name] for name in sorted(corpus.graphs)]
    genres = genres_of(films)
    fields = {
        "text": [films["description"], *(graph.abstracts.set_index("item")["text"] for graph in graphs)],
        "genres": [genres.set_axis(films.index[genres.index])],
        "attributes": [
            graph.attributes.set_index("item")["concept"].map(graph.taxonomy.label) for graph in graphs
        ],
        "ancestors": [_ancestors(graph) for graph in graphs],
        "people": [graph.people.set_index("item")["person"].map(name_of) for graph in graphs],
    }
    return descriptions(
        films[["title", "year"]].assign(
            **{name: _lines(parts, films.index) for name, parts in fields.items()}
        )
    )


def named_items(taggings: pd.DataFrame) -> pd.DataFrame:
    """The tagged items, described by their ids alone. That helps where ids are titles, as in the paper."""
    items = pd.Index(taggings["item"].unique()).sort_values()
    titles = items[~items.str.fullmatch(r"\S*\d\S*")]
    return descriptions(pd.DataFrame({"title": titles}, titles))


def read_descriptions(path: str | Path) -> pd.DataFrame:
    """A user's table of `item` and any of `title`, `description` and `genres`, indexed by item."""
    table = read_table(path, _HEADINGS, required=["item"])
    if len(table.columns) == 1:
        raise InputError(f"{path} has no column named description, title or genres.")
    table = table.drop_duplicates()
    origin = Origin(str(path))
    origin.refuse(table["item"], table["item"] == "", "the item is empty.")
    origin.refuse(table["item"], table["item"].duplicated(), "this item was already described otherwise.")
    table = descriptions(table.set_index("item"))
    return table.assign(genres=table["genres"].str.replace(r"\s*[|,;]\s*", "\n", regex=True))
