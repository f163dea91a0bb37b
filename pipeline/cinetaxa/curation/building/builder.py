"""Building `curated` from a dataset and its film graphs, and extending it to new films."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from cinetaxa.curation.building.alignment import Match, Scheme, align
from cinetaxa.curation.building.folding import fold, without_strays
from cinetaxa.curation.building.names import NameReader
from cinetaxa.curation.building.rules import load_rules
from cinetaxa.curation.building.statements import (
    stated_by_abstracts,
    stated_by_attributes,
    stated_by_facts,
    stated_by_years,
)
from cinetaxa.curation.building.vocabulary import Vocabulary
from cinetaxa.curation.building.voting import Habits, vote
from cinetaxa.curation.concepts import (
    CATALOGUE,
    CLOSE,
    DEFAULT_BASE,
    EXACT,
    Concept,
    Concepts,
    State,
    check_base,
    facets_of,
    lineages,
)
from cinetaxa.curation.curated import Curated
from cinetaxa.curation.evidence import as_evidence, relation_matrix, stated_matrix, with_rows
from cinetaxa.datasets import Dataset
from cinetaxa.linking import FilmGraph
from cinetaxa.rdf import urn
from cinetaxa.taxonomy import Taxonomy

_TAGS = "tags"


def curate(
    dataset: Dataset,
    graphs: Mapping[str, FilmGraph],
    *,
    base: str = DEFAULT_BASE,
    previous: Curated | None = None,
) -> Curated:
    """Make one faceted taxonomy from the catalogue's genres and years and from what the sources say.

    Args:
        dataset: The catalogue. Its tags give synonyms; neither they nor the ratings place any film.
        graphs: The film graphs, by source name.
        base: What every concept's IRI starts with.
        previous: The last curation. A concept that its source has relabelled since keeps its IRI.
    """
    base = check_base(base)
    vocabulary = Vocabulary(load_rules())
    reader = NameReader(vocabulary)
    matches, statements = _read_films(dataset.items, dataset.edition, graphs, reader, vocabulary)
    matches = pd.concat([matches, _match_table(_tag_matches(dataset, reader))], ignore_index=True)
    concepts = _with_source_labels(vocabulary.concepts, matches)
    evidence, habits = _judge(statements, vocabulary)

    films = _film_counts(as_evidence(evidence, dataset.items["item"], concepts), concepts)
    pinned = set(matches["concept"][matches["source"] == CATALOGUE])
    concepts = fold(concepts, films, vocabulary.facets, pinned, len(dataset.items))
    concepts = without_strays(concepts, films, vocabulary.listed)
    if previous:
        former = _former_ids(previous, concepts, matches, vocabulary)
        concepts = _renamed(concepts, former, previous.hierarchy)
        evidence, matches = (table.replace({"concept": former}) for table in (evidence, matches))
    return Curated(
        base=base,
        hierarchy=concepts,
        catalogue=_catalogue(dataset, graphs),
        evidence=as_evidence(evidence, dataset.items["item"], concepts),
        matches=matches[matches["concept"].isin(concepts)].reset_index(drop=True),
        habits=habits,
        telling_facets=tuple(name for name, facet in vocabulary.facets.items() if facet.telling),
        licences=tuple(sorted({graph.taxonomy.licence for graph in graphs.values()} - {""})),
    )


def extend(curated: Curated, dataset: Dataset, graphs: Mapping[str, FilmGraph]) -> Curated:
    """Place the films that are new, changed or newly linked. Every shown concept and edge stays as it is.

    A concept that only these films have is added folded, so its name finds them until the next `curate`.
    """
    catalogue = _catalogue(dataset, graphs)
    changed = dataset.items[~catalogue["fingerprint"].isin(curated.catalogue["fingerprint"]).to_numpy()]
    evidence, concepts, matches = curated.evidence, dict(curated.hierarchy), curated.matches
    judged = evidence[:0]
    if len(changed):
        vocabulary = Vocabulary(load_rules())
        vocabulary.adopt(concepts)
        theirs = {name: _of_films(graph, changed["item"]) for name, graph in graphs.items()}
        matches, statements = _read_films(
            changed, dataset.edition, theirs, NameReader(vocabulary), vocabulary, known=matches
        )
        judged, _ = _judge(statements, vocabulary, curated.habits)
        above = lineages(vocabulary.concepts)
        for id_ in sorted(frozenset().union(*map(above.__getitem__, judged["concept"].unique()))):
            concepts.setdefault(id_, vocabulary.concepts[id_]._replace(state=State.FOLDED))
        evidence = evidence[~evidence["item"].isin(changed["item"])]
    return replace(
        curated,
        hierarchy=concepts,
        catalogue=catalogue,
        evidence=with_rows(evidence, judged, dataset.items["item"], concepts),
        matches=matches[matches["concept"].isin(concepts)].reset_index(drop=True),
    )


def _read_films(
    items: pd.DataFrame,
    edition: str,
    graphs: Mapping[str, FilmGraph],
    reader: NameReader,
    vocabulary: Vocabulary,
    known: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The mappings, and the statements about these films. Mappings that are `known` stay as they are."""
    graphs = dict(sorted(graphs.items()))
    schemes = [_catalogue_scheme(items, edition)]
    schemes += [Scheme(name, graph.taxonomy, graph.attributes) for name, graph in graphs.items()]
    titles = dict(zip(items["item"].tolist(), items["title"].tolist(), strict=True))
    matches = _match_table(align(schemes, reader, vocabulary, titles))
    if known is not None:
        is_new = ~(matches["source"] + matches["iri"]).isin(known["source"] + known["iri"])
        matches = pd.concat([known, matches[is_new]], ignore_index=True)
    statements = [stated_by_attributes(scheme.name, scheme.attributes, matches) for scheme in schemes]
    statements.append(stated_by_years(items, reader))
    for name, graph in graphs.items():
        statements += [
            stated_by_abstracts(name, graph.abstracts, reader),
            *stated_by_facts(name, graph, items, vocabulary),
        ]
    return matches, pd.concat(statements, ignore_index=True)


def _judge(
    statements: pd.DataFrame, vocabulary: Vocabulary, habits: Habits | None = None
) -> tuple[pd.DataFrame, Habits]:
    """The statements with `confidence` and `accepted`, and the witnesses' habits in the voted facets."""
    facet_of = facets_of(vocabulary.concepts)
    facets = statements["concept"].map(facet_of)
    voted = [name for name, facet in vocabulary.facets.items() if facet.voted]
    unvoted = statements[~facets.isin(voted)]
    judged = [unvoted.assign(confidence=unvoted["weight"], accepted=True)]
    measured: dict[str, dict[str, float]] = {}
    for facet in voted:
        concepts = {id_: each for id_, each in vocabulary.concepts.items() if facet_of[id_] == facet}
        table, own = vote(statements[facets == facet], concepts, vocabulary.rules.catalogue_weight, habits)
        judged.append(table)
        for witness, shares in own.items():
            measured.setdefault(witness, {}).update(shares)
    return pd.concat(judged, ignore_index=True), measured


def _catalogue_scheme(items: pd.DataFrame, edition: str) -> Scheme:
    """The catalogue's genres as a flat source, under the IRIs that exports give them."""
    pairs = items[["item"]].assign(genre=items["genres"].str.split("|")).explode("genre")
    genres = (
        genre for genre in pairs["genre"].dropna().unique() if not load_rules().no_genre.fullmatch(genre)
    )
    iris = {genre: urn(edition, "genre", genre) for genre in sorted(genres)}
    pairs = pairs[pairs["genre"].isin(iris)]
    labels = {iri: genre for genre, iri in iris.items()}
    attributes = pd.DataFrame({"item": pairs["item"], "concept": pairs["genre"].map(iris)}, dtype="str")
    return Scheme(
        CATALOGUE, Taxonomy(CATALOGUE, tuple(labels), dict.fromkeys(labels, ()), labels), attributes
    )


def _tag_matches(dataset: Dataset, reader: NameReader) -> Iterable[Match]:
    """The tags that are names of listed concepts. They are close matches, since people tag loosely."""
    confidence = load_rules().confidence["close name"]
    for tag in sorted({tag.lower() for tag in dataset.taggings["tag"].unique().tolist()}):
        if concept := reader.listed(tag):
            yield Match(concept, _TAGS, urn(dataset.edition, "tag", tag), tag, CLOSE, confidence)


def _match_table(matches: Iterable[Match]) -> pd.DataFrame:
    table = pd.DataFrame(list(matches), columns=Match._fields)
    return table.astype(dict.fromkeys(Match._fields, "str") | {"confidence": "float64"})


def _with_source_labels(concepts: Concepts, matches: pd.DataFrame) -> dict[str, Concept]:
    """The concepts, with the labels of their equivalents in the sources as synonyms."""
    named = dict(concepts)
    same = matches[matches["relation"].isin([EXACT, CLOSE])]
    for id_, name in zip(same["concept"].tolist(), same["name"].tolist(), strict=True):
        if not load_rules().opaque.fullmatch(name):
            named[id_] = named[id_].also_called([name])
    return named


def _film_counts(evidence: pd.DataFrame, concepts: Concepts) -> dict[str, int]:
    ids = list(concepts)
    members = stated_matrix(evidence) @ relation_matrix(lineages(concepts), ids, ids)
    return dict(zip(ids, members.sum(axis=0).tolist(), strict=True))


def _catalogue(dataset: Dataset, graphs: Mapping[str, FilmGraph]) -> pd.DataFrame:
    """Each film's `item`, `title` and `year`, and a `fingerprint` that changes with its row or its links."""
    items = dataset.items.reset_index(drop=True)
    inputs = items[["item", "title", "year", "genres"]].copy()
    for name, graph in sorted(graphs.items()):
        inputs[f"{name} link"] = items["item"].map(graph.links.set_index("item")["iri"]).fillna("")
        counts = graph.attributes["item"].value_counts()
        inputs[f"{name} attributes"] = counts.reindex(items["item"], fill_value=0).to_numpy()
    return items[["item", "title", "year"]].assign(
        fingerprint=pd.util.hash_pandas_object(inputs, index=False)
    )


def _of_films(graph: FilmGraph, items: pd.Series) -> FilmGraph:
    tables = {name: getattr(graph, name) for name in ("attributes", "people", "abstracts", "facts")}
    return replace(graph, **{name: table[table["item"].isin(items)] for name, table in tables.items()})


def _former_ids(
    previous: Curated, concepts: Concepts, matches: pd.DataFrame, vocabulary: Vocabulary
) -> dict[str, str]:
    """The earlier id of each concept whose id changed only because its source relabelled it."""
    old, new = (table[table["relation"] == EXACT] for table in (previous.matches, matches))
    both = new.merge(old, on=["source", "iri"], suffixes=("", "_was"))
    both = both[
        both["concept"].isin(concepts.keys() - vocabulary.listed - previous.hierarchy.keys())
        & ~both["concept_was"].isin(concepts)
    ]
    both = both.drop_duplicates("concept").drop_duplicates("concept_was")
    return dict(zip(both["concept"], both["concept_was"], strict=True))


def _renamed(concepts: Concepts, former: Mapping[str, str], previous: Concepts) -> dict[str, Concept]:
    """The concepts under their former ids, with their former names as synonyms."""
    renamed = {}
    for id_, concept in concepts.items():
        if id_ in former:
            concept = concept.also_called([previous[former[id_]].label, *previous[former[id_]].synonyms])
        parents = tuple(former.get(parent, parent) for parent in concept.parents)
        renamed[former.get(id_, id_)] = concept._replace(parents=parents)
    return renamed
