"""The id space of an export: users, entities and relations numbered from 0, with films first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.curation import CURATED
from cinetaxa.datasets import Dataset, natural_order
from cinetaxa.features import Corpus
from cinetaxa.files import write_text
from cinetaxa.linking import item_iri
from cinetaxa.rdf import CINETAXA, DCTERMS, RDF, SDO, SKOS, name_of, urn
from cinetaxa.tags import genres_of
from cinetaxa.tsv import to_tsv

# Plain strings, since a table's text never equals an rdflib term.
FILM, GENRE = str(SDO.Movie), str(SDO.genre)
SUBJECT, BROADER, TYPE = str(DCTERMS.subject), str(SKOS.broader), str(RDF.type)


@dataclass(frozen=True, eq=False)
class IdMaps:
    """The id maps and triples of an export. A row's id is its position, whatever the split or formats.

    Attributes:
        users: `original`, `iri`: those with ratings, in the dataset's order, then those who only tagged.
        items: `original`, `iri`, `title`, then `<source>_iri` for each source, empty if unlinked.
        entities: `iri`, `label`, `kind`: the films, then concepts, genres, people, the values of facts, whose
            kind is their relation's (`studio`, `country`), and the class of films.
        relations: `iri`, `label`.
        triples: `head`, `relation`, `tail`, sorted and distinct, and `inferred`: an edge of a taxonomy
            that its source does not have. Every film is the head of at least one.
    """

    users: pd.DataFrame
    items: pd.DataFrame
    entities: pd.DataFrame
    relations: pd.DataFrame
    triples: pd.DataFrame

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        """Number a corpus's users, films, entities and relations.

        Facts are attached to the film and not to its linked IRI, so two films that share one stay apart.
        """
        items = _items(corpus)
        facts = pd.concat(_facts(corpus, items.set_index("original")["iri"]), ignore_index=True)
        # Loaders delete the ratings of a film about which the graph says nothing.
        bare = items.loc[~is_in(items["iri"], facts["head"].unique()), "iri"]
        facts = pd.concat([facts, _triples(bare, TYPE, FILM)], ignore_index=True)
        entities = _entities(corpus, items, facts)
        relations = pd.Index(sorted(facts["relation"].unique()), dtype="str")
        known = pd.Index(entities["iri"])
        triples = facts.assign(
            head=known.get_indexer(facts["head"]).astype(np.int32),
            relation=relations.get_indexer(facts["relation"]).astype(np.int32),
            tail=known.get_indexer(facts["tail"]).astype(np.int32),
        )
        triples = triples.sort_values(list(triples)).drop_duplicates(["head", "relation", "tail"])
        named = pd.DataFrame({"iri": relations, "label": relations.map(name_of)})
        return cls(_users(corpus.dataset), items, entities, named, triples.reset_index(drop=True))

    def tables(self) -> dict[str, pd.DataFrame]:
        """The four id maps by name, each with its ids as the first column."""
        maps = {
            "users": self.users.rename_axis("user"),
            "items": self.items.rename_axis("item"),
            "entities": self.entities.rename_axis("entity"),
            "relations": self.relations.rename_axis("relation"),
        }
        return {
            name: table.set_axis(table.index.astype("int32")).reset_index() for name, table in maps.items()
        }

    def write(self, folder: Path, *, users: bool) -> None:
        """Write the id maps as TSV."""
        for name, table in self.tables().items():
            if users or name != "users":
                write_text(folder / f"{name}.tsv", to_tsv(table))


def _users(dataset: Dataset) -> pd.DataFrame:
    raters = dataset.ratings["user"].cat.categories.astype("str")
    taggers = natural_order(dataset.taggings["user"])
    users = raters.append(taggers.difference(raters, sort=False))
    iris = [urn(dataset.edition, "user", user) for user in users.tolist()]
    return pd.DataFrame({"original": users, "iri": iris}, dtype="str")


def _items(corpus: Corpus) -> pd.DataFrame:
    films = corpus.dataset.items
    iris = [item_iri(corpus.dataset.edition, item) for item in films["item"].tolist()]
    pages = {
        f"{name}_iri": films["item"].map(graph.links.set_index("item")["iri"]).astype("str").fillna("")
        for name, graph in corpus.graphs.items()
        if name != CURATED
    }
    return pd.DataFrame(
        {"original": films["item"], "iri": iris, "title": films["title"], **pages}, dtype="str"
    )


def _triples(heads: pd.Series, relations: pd.Series | str, tails: pd.Series | str) -> pd.DataFrame:
    columns = {"head": heads, "relation": relations, "tail": tails}
    return pd.DataFrame(columns).astype("str").assign(inferred=False)


def _genres(dataset: Dataset) -> dict[str, str]:
    return {genre: urn(dataset.edition, "genre", genre) for genre in genres_of(dataset.items).unique()}


def _facts(corpus: Corpus, films: pd.Series) -> Iterator[pd.DataFrame]:
    """The knowledge graph as tables of IRIs: genres, attributes, people, facts and taxonomy edges."""
    genres = genres_of(corpus.dataset.items).map(_genres(corpus.dataset))
    yield _triples(films.iloc[genres.index].reset_index(drop=True), GENRE, genres.reset_index(drop=True))
    for graph in corpus.graphs.values():
        taxonomy, attributes, people = graph.taxonomy, graph.attributes, graph.people
        yield _triples(attributes["item"].map(films), SUBJECT, attributes["concept"])
        yield _triples(people["item"].map(films), str(CINETAXA) + people["role"], people["person"])
        # A value that is the page of a film in the catalogue, as a sequel may be, is that film.
        facts, pages = graph.facts, graph.links.drop_duplicates("iri").set_index("iri")["item"].map(films)
        values = facts["value"].map(pages).astype("str").fillna(facts["value"])
        yield _triples(facts["item"].map(films), str(CINETAXA) + facts["relation"], values)
        edges = [(child, parent) for child, parents in taxonomy.parents.items() for parent in parents]
        ends = pd.DataFrame(edges, columns=["child", "parent"])
        inferred = np.array([edge in taxonomy.inferred for edge in edges], bool)
        yield _triples(ends["child"], BROADER, ends["parent"]).assign(inferred=inferred)


def _labelled(tables: Iterable[pd.DataFrame], column: str) -> list[tuple[str, str, str]]:
    """The IRIs in a column, in order, with their labels and kinds. The default label is the IRI's name."""
    rows = {
        row for table in tables for row in map(tuple, table[[column, "label", "kind"]].to_numpy().tolist())
    }
    ordered = sorted(rows, key=lambda row: (row[0], not row[1], row))
    return [(iri, label or name_of(iri), kind) for iri, label, kind in ordered]


def _entities(corpus: Corpus, items: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    graphs = corpus.graphs.values()
    people = (
        graph.people.reindex(columns=["person", "label"], fill_value="").assign(kind="person")
        for graph in graphs
    )
    values = (
        graph.facts.assign(kind=graph.facts["relation"].str.replace(r".*\.", "", regex=True))
        for graph in graphs
    )
    rows = [
        *((iri, title, "item") for iri, title in items[["iri", "title"]].to_numpy().tolist()),
        *((iri, g.taxonomy.label(iri), "concept") for g in graphs for iri in g.taxonomy.parents),
        *((iri, genre, "genre") for genre, iri in sorted(_genres(corpus.dataset).items())),
        *_labelled(people, "person"),
        *_labelled(values, "value"),
        (FILM, "Film", "class"),
    ]
    entities = pd.DataFrame(rows, columns=["iri", "label", "kind"], dtype="str").drop_duplicates("iri")
    # KGAT counts entities by the highest id, so one that no triple mentions would leave a gap.
    used = pd.Index(pd.concat([facts["head"], facts["tail"]]).unique())
    return entities[used.get_indexer(entities["iri"]) >= 0].reset_index(drop=True)
