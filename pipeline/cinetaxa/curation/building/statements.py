"""Collecting what the catalogue and the sources say about each film, in terms of curated concepts."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pandas as pd

from cinetaxa.curation.building.names import NameReader
from cinetaxa.curation.building.rules import Facet, Naming
from cinetaxa.curation.building.series import series_of_sequels
from cinetaxa.curation.building.vocabulary import Vocabulary
from cinetaxa.curation.concepts import CATALOGUE, slug
from cinetaxa.linking import FilmGraph
from cinetaxa.rdf import name_of

COLUMNS = ["item", "concept", "source", "kind", "statement", "weight"]
"""A statement's columns. `kind` is `attribute`, `abstract`, `year`, or the name of a relation."""
_SEQUEL = "sequel"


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


def stated_by_abstracts(source: str, abstracts: pd.DataFrame, reader: NameReader) -> pd.DataFrame:
    """The statements in the words with which each abstract introduces its film."""
    leads = pd.Series([*map(reader.lead, abstracts["text"].tolist())], dtype="str")
    return _read_each(abstracts["item"], leads, reader.read_lead, source, "abstract")


def stated_by_facts(
    source: str, graph: FilmGraph, items: pd.DataFrame, vocabulary: Vocabulary
) -> Iterator[pd.DataFrame]:
    """The statements in a source's credits and facts, one table for each relation."""
    credits = graph.people.rename(columns={"role": "relation", "person": "value"})
    for relation, rows in pd.concat([credits, graph.facts], ignore_index=True).groupby("relation"):
        if not (naming := _naming(str(relation), vocabulary)).facet:
            continue
        if relation == _SEQUEL:
            series = series_of_sequels(rows, graph.links, items)
            rows = pd.DataFrame(series, columns=["item", "label"], dtype="str").assign(value="")
        names = rows["value"].map({iri: name_of(iri) for iri in rows["value"].unique().tolist()})
        labels = rows["label"].where(rows["label"].fillna("") != "", names)
        yield _read_each(rows["item"], labels, partial(_named, vocabulary, naming), source, str(relation))


def _naming(relation: str, vocabulary: Vocabulary) -> Naming:
    """The rule for a relation. One of the user's own becomes a facet, unless it is a second hop."""
    if relation in vocabulary.rules.relations or "." in relation:
        return vocabulary.rules.relations.get(relation, Naming())
    label = relation.replace("-", " ").replace("_", " ").capitalize()
    vocabulary.add_facet(slug(relation), Facet(label=label, labels=f"{label}: {{}}", proper=True))
    return Naming(facet=slug(relation))


def _named(vocabulary: Vocabulary, naming: Naming, label: str) -> Iterable[str]:
    is_opaque = vocabulary.rules.opaque.fullmatch(label)
    return () if is_opaque else filter(None, [vocabulary.named(naming, name=label)])


def _read_each(
    items: pd.Series, texts: pd.Series, read: Callable[[str], Iterable[str]], source: str, kind: str
) -> pd.DataFrame:
    """The statements of one text for each item. Each distinct text is read once."""
    pairs = [(text, concept) for text in sorted(texts.unique().tolist()) for concept in read(text)]
    stated = pd.DataFrame({"item": items.array, "statement": texts.array}, dtype="str")
    joined = stated.merge(pd.DataFrame(pairs, columns=["statement", "concept"], dtype="str"), on="statement")
    return joined.assign(source=source, kind=kind, weight=1.0)[COLUMNS]
