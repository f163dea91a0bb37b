"""The films of the report's explorer, as compact arrays for the page's script.

The script knows a film by its place in the table of `films_by_popularity`.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from cinetaxa.datasets import parse_title
from cinetaxa.features import Corpus
from cinetaxa.linking import Linking
from cinetaxa.rdf import name_of
from cinetaxa.report.explorer import Tree, grouped, positions, shown_evidence

DETAILED_FILMS = 20_000
"""Only this many of the most-rated films keep their abstracts and statements, so the file can be mailed."""

BLOCK_FILMS = 500
"""How many films' details the script unpacks at once."""

_ABSTRACT_LENGTH = 400
_TERM = ["kind", "label", "value", "film"]
_BARE_ID = r"Q\d+|[mg]\.\w+|"


def film_index(films: pd.DataFrame) -> dict[str, Any]:
    """The index for lists and search: ids, titles, numbers of ratings, and each film's other names."""
    titles = films["title"].tolist()
    return {
        "items": films["item"].tolist(),
        "titles": titles,
        "raters": films["raters"].tolist(),
        "names": {at: names for at, title in enumerate(titles) if (names := _other_names(title))},
    }


def _other_names(title: str) -> list[str]:
    """The names in a title such as `Matrix, The (1999)`. The script itself drops a plain year."""
    if "," not in title and "(" not in title[:-6]:
        return []
    parsed = parse_title(title)
    return [parsed.main, *parsed.alternatives]


def term_data(
    corpus: Corpus, linkings: Iterable[Linking], tags: pd.DataFrame, items: pd.Index
) -> dict[str, Any]:
    """The films' tags, credits and facts. A term is a kind with a label, such as a director's name.

    `of` lists each film's terms, and `users` says how many gave each of its tags, which come first.
    `films` gives the film of each term that is one, such as a sequel. Such a term has an empty label, and
    so has one that the source knows only by an id.
    """
    pages = {iri: item for each in linkings for item, iri in each.links[["item", "iri"]].to_numpy().tolist()}
    tables = [tags[["item", "label"]].assign(kind="tag", value="", film="")]
    for graph in corpus.graphs.values():
        people = graph.people.rename(columns={"role": "relation", "person": "value"})
        facts = pd.concat([people, graph.facts], ignore_index=True).rename(columns={"relation": "kind"})
        unnamed = facts["label"].fillna("") == ""
        facts.loc[unnamed, "label"] = pd.array(list(map(name_of, facts.loc[unnamed, "value"])), dtype="str")
        # A second hop, such as director.birthplace, is no fact about the film.
        facts = facts[~facts["kind"].str.contains(".", regex=False)]
        film = facts["value"].astype("str").map(pages).fillna("")
        is_film, is_bare = film != "", facts["label"].str.fullmatch(_BARE_ID)
        label, value = (
            facts["label"].mask(is_bare | is_film, ""),
            facts["value"].where(is_bare & ~is_film, ""),
        )
        tables.append(facts[["item", "kind"]].assign(label=label, value=value, film=film))
    rows = pd.concat(tables, ignore_index=True).drop_duplicates()
    terms = rows[_TERM].drop_duplicates()
    numbers = rows.groupby(_TERM, sort=False).ngroup()
    return {
        "kinds": terms["kind"].tolist(),
        "labels": terms["label"].tolist(),
        "films": {
            term: film for term, film in enumerate(positions(items, terms["film"]).tolist()) if film >= 0
        },
        "of": grouped(positions(items, rows["item"]).tolist(), numbers.tolist(), len(items)),
        "users": grouped(positions(items, tags["item"]).tolist(), tags["users"].tolist(), len(items)),
    }


def detail_blocks(corpus: Corpus, curated: Tree | None, films: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The abstracts and evidence for the films' panels, in blocks of `BLOCK_FILMS` films."""
    films = films.head(DETAILED_FILMS)
    items = pd.Index(films["item"])
    texts = _abstracts(corpus, films)
    evidence = _evidence(corpus, curated, items)
    for start in range(0, len(films), BLOCK_FILMS):
        block = slice(start, start + BLOCK_FILMS)
        rows = evidence.iloc[slice(*evidence["film"].searchsorted([block.start, block.stop]))]
        codes, statements = pd.factorize(rows["statement"])
        columns = rows.assign(statement=codes).drop(columns="film")
        yield {
            "abstracts": texts[block],
            "statements": statements.tolist(),
            "sizes": rows["film"].value_counts().reindex(range(len(films))[block], fill_value=0).tolist(),
            "evidence": {column: values.tolist() for column, values in columns.items()},
        }


def _abstracts(corpus: Corpus, films: pd.DataFrame) -> list[list[str]]:
    """The start of each film's abstract and the name of its source, or nothing."""
    tables = [graph.abstracts.assign(source=name) for name, graph in corpus.graphs.items()]
    own = films[["item"]].assign(text=films["description"], kind="abstract", source="catalogue")
    rows = pd.concat([own, *tables]).query("text != ''").sort_values("kind", kind="stable")
    rows = rows.drop_duplicates("item")[["item", "text", "source"]].to_numpy().tolist()
    found = {item: [_shortened(text), source] for item, text, source in rows}
    return [found.get(item, []) for item in films["item"].tolist()]


def _shortened(text: str) -> str:
    return text if len(text) <= _ABSTRACT_LENGTH else f"{text[:_ABSTRACT_LENGTH].rsplit(' ', 1)[0]} …"


def _evidence(corpus: Corpus, tree: Tree | None, items: pd.Index) -> pd.DataFrame:
    """The statements behind `curated`, by `film`. A rejected statement's `confidence` is below zero."""
    if corpus.curated is None or tree is None:
        return pd.DataFrame({"film": [], "statement": []}, dtype=int)
    rows = shown_evidence(corpus.curated, corpus.curated.evidence["item"].isin(items))
    percent = (rows["confidence"] * 100).round().astype(int).clip(1)
    table = pd.DataFrame(
        {
            "film": positions(items, rows["item"]),
            "concept": positions(tree.iris, rows["concept"]),
            "confidence": percent.where(rows["accepted"], -percent),
            "statement": rows["source"].astype("str")
            + "\t"
            + rows["kind"].astype("str")
            + "\t"
            + rows["statement"].astype("str"),
        }
    )
    return table.drop_duplicates().sort_values(["film", "concept"], kind="stable")
