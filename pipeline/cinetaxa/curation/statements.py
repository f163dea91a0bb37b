"""Collecting what the catalogue and the sources say about each film, in terms of curated concepts."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import pandas as pd

from cinetaxa.curation.concepts import CATALOGUE
from cinetaxa.curation.names import NameReader
from cinetaxa.curation.vocabulary import Vocabulary
from cinetaxa.linking import FilmGraph
from cinetaxa.rdf import name_of

COLUMNS = ["item", "concept", "source", "kind", "statement", "weight"]
"""A statement's columns. `kind` is `attribute`, `abstract`, `year`, or the name of a relation."""


def stated_by_attributes(source: str, attributes: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """The statements in a source's categories or genres, given the mappings."""
    own = matches.loc[matches["source"] == source, ["iri", "concept", "name", "confidence"]]
    joined = attributes[["item", "concept"]].rename(columns={"concept": "iri"}).merge(own, on="iri")
    renamed = joined.rename(columns={"name": "statement", "confidence": "weight"})
    return renamed.assign(source=source, kind="attribute")[COLUMNS]


def stated_by_years(items: pd.DataFrame, reader: NameReader) -> pd.DataFrame:
    """The decades of the catalogue's years."""
    dated = items[items["year"].notna()]

    def decade(year: str) -> Iterable[str]:
        return reading.concepts if (reading := reader.read(year)) else ()

    return _read_each(dated["item"], dated["year"].astype("str"), decade, CATALOGUE, "year")


def stated_by_facts(
    graphs: Mapping[str, FilmGraph], reader: NameReader, vocabulary: Vocabulary
) -> Iterator[pd.DataFrame]:
    """The statements in each source's abstracts, credits and facts."""
    rules = vocabulary.rules

    def lead(text: str) -> str:
        return found["name"] if (found := rules.lead.search(text[:400])) else ""

    for source, graph in graphs.items():
        leads = pd.Series([*map(lead, graph.abstracts["text"].tolist())], dtype="str")
        yield _read_each(graph.abstracts["item"], leads, reader.read_lead, source, "abstract")

        credits = graph.people.rename(columns={"role": "relation", "person": "value"}).assign(label="")
        facts = pd.concat([credits, graph.facts], ignore_index=True)
        for relation, rows in facts[facts["relation"].isin(rules.relations)].groupby("relation"):
            names = {iri: name_of(iri) for iri in rows["value"].unique().tolist()}
            labels = rows["label"].where(rows["label"].fillna("") != "", rows["value"].map(names))

            def concept(label: str, relation: str = str(relation)) -> Iterable[str]:
                if rules.opaque.fullmatch(label):
                    return ()
                return filter(None, [vocabulary.named(rules.relations[relation], name=label)])

            yield _read_each(rows["item"], labels, concept, source, str(relation))


def _read_each(
    items: pd.Series, texts: pd.Series, read: Callable[[str], Iterable[str]], source: str, kind: str
) -> pd.DataFrame:
    """The statements of one text for each item. Each distinct text is read once."""
    pairs = [(text, concept) for text in sorted(texts.unique().tolist()) for concept in read(text)]
    stated = pd.DataFrame({"item": items.array, "statement": texts.array}, dtype="str")
    joined = stated.merge(pd.DataFrame(pairs, columns=["statement", "concept"], dtype="str"), on="statement")
    return joined.assign(source=source, kind=kind, weight=1.0)[COLUMNS]
