"""Building `curated` from a dataset and its film graphs, and extending it to new films."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from cinetaxa.curation.building.alignment import Context, Match, align, thesaurus_facet
from cinetaxa.curation.building.folding import fold, without_strays
from cinetaxa.curation.building.names import NameReader
from cinetaxa.curation.building.rules import load_rules
from cinetaxa.curation.building.schemes import Scheme, catalogue_scheme
from cinetaxa.curation.building.stable_ids import former_ids, kept_origins, with_former_ids, with_ids_replaced
from cinetaxa.curation.building.statements import Statements
from cinetaxa.curation.building.vocabulary import FacetVocabulary
from cinetaxa.curation.building.voting import Habits, vote
from cinetaxa.curation.concepts import (
    CATALOGUE,
    CLOSE,
    DEFAULT_BASE,
    EXACT,
    Concepts,
    Visibility,
    check_base,
)
from cinetaxa.curation.curated import Curated
from cinetaxa.curation.evidence import as_evidence, count_films, over_concepts, with_rows
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.datasets import Dataset
from cinetaxa.linking import FilmGraph
from cinetaxa.rdf import urn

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
    base, items = check_base(base), dataset.items
    vocabulary = FacetVocabulary(load_rules())
    context = Context(NameReader(vocabulary), vocabulary, _titles(items))
    matches, statements = _read_films(items, dataset, graphs, context)
    matches += _tag_matches(dataset, context)
    _add_source_labels(vocabulary, matches)
    judged, habits = _judge(statements, vocabulary)

    pinned = {match.concept for match in matches if match.source == CATALOGUE}
    concepts = without_strays(judged, vocabulary, pinned)
    films = count_films(over_concepts(judged, concepts), concepts.lineages)
    kept = fold(concepts, films, vocabulary, pinned, len(items))
    former = former_ids(previous, kept, vocabulary) if previous else {}
    hierarchy = Hierarchy(with_former_ids(kept, former, previous.hierarchy) if previous else kept)
    return Curated(
        base=base,
        hierarchy=hierarchy,
        catalogue=_catalogue(dataset, graphs),
        evidence=as_evidence(with_ids_replaced(judged, former), items["item"], hierarchy),
        matches=_about(with_ids_replaced(_match_table(matches), former), hierarchy),
        origins=kept_origins(vocabulary.origins, hierarchy, former),
        habits=habits,
        telling_facets=tuple(name for name, facet in vocabulary.facets.items() if facet.telling),
        licences=tuple(sorted({graph.taxonomy.licence for graph in graphs.values()} - {""})),
    )


def extend(curated: Curated, dataset: Dataset, graphs: Mapping[str, FilmGraph]) -> Curated:
    """Place the films that are new, changed or newly linked. Every shown concept and edge stays as it is.

    A concept that only these films have is added folded, so its name finds them until the next `curate`.
    """
    catalogue, items = _catalogue(dataset, graphs), dataset.items
    changed = items[~catalogue["fingerprint"].isin(curated.catalogue["fingerprint"]).to_numpy()]
    if changed.empty:
        evidence = with_rows(curated.evidence, curated.evidence[:0], items["item"], curated.hierarchy)
        return replace(curated, catalogue=catalogue, evidence=evidence)

    vocabulary = FacetVocabulary(load_rules())
    vocabulary.adopt(curated.hierarchy, curated.origins)
    known = defaultdict(list)
    for match in map(
        Match._make, zip(*(curated.matches[name].tolist() for name in Match._fields), strict=True)
    ):
        known[match.source, match.iri].append(match)
    thesauri = [name for name in graphs if thesaurus_facet(name) in curated.hierarchy]
    context = Context(NameReader(vocabulary), vocabulary, _titles(changed), known, thesauri)
    matches, statements = _read_films(changed, dataset, graphs, context)
    judged, _ = _judge(statements, vocabulary, curated.habits)

    needed = {each for id_ in judged["concept"].unique() for each in vocabulary.lineage(id_)}
    added = sorted(needed - curated.hierarchy.keys())
    hierarchy = Hierarchy(
        curated.hierarchy | {id_: vocabulary.concepts[id_]._replace(state=Visibility.FOLDED) for id_ in added}
    )
    new_matches = _match_table(match for match in matches if (match.source, match.iri) not in known)
    unchanged = curated.evidence[~curated.evidence["item"].isin(changed["item"])]
    return replace(
        curated,
        hierarchy=hierarchy,
        catalogue=catalogue,
        evidence=with_rows(unchanged, judged, items["item"], hierarchy),
        matches=pd.concat([curated.matches, _about(new_matches, hierarchy)], ignore_index=True),
        origins=kept_origins(vocabulary.origins, hierarchy, {}),
    )


def _read_films(
    items: pd.DataFrame, dataset: Dataset, graphs: Mapping[str, FilmGraph], context: Context
) -> tuple[list[Match], pd.DataFrame]:
    """The mappings that some of a dataset's films need, and the statements about them."""
    graphs = dict(sorted(graphs.items()))
    statements = Statements(items, context.reader, context.vocabulary)
    schemes = [catalogue_scheme(items, dataset.edition)]
    for name, graph in graphs.items():
        schemes.append(Scheme(name, graph.taxonomy, statements.of_these_films(graph.attributes)))
    matches = list(align(schemes, context))
    for scheme in schemes:
        statements.add_attributes(scheme, matches)
    statements.add_years()
    for name, graph in graphs.items():
        statements.add_abstracts(name, graph.abstracts)
        statements.add_facts(name, graph, dataset.items)
    return matches, statements.table()


def _judge(
    statements: pd.DataFrame, vocabulary: FacetVocabulary, habits: Habits | None = None
) -> tuple[pd.DataFrame, Habits]:
    """The statements with `confidence` and `accepted`, and the witnesses' habits in the voted facets."""
    concepts, judged = Hierarchy(vocabulary.concepts), []
    measured: dict[str, dict[str, float]] = defaultdict(dict)
    for facet in (name for name, facet in vocabulary.facets.items() if facet.voted):
        own = Hierarchy((id_, concepts[id_]) for id_ in concepts.at_or_below(facet))
        is_own = statements["concept"].isin(own)
        table, found = vote(statements[is_own], own, vocabulary.rules.catalogue_weight, habits)
        judged.append(table)
        statements = statements[~is_own]
        for witness, shares in found.items():
            measured[witness] |= shares
    judged.append(statements.assign(confidence=statements["weight"], accepted=True))
    return pd.concat(judged, ignore_index=True), dict(measured)


def _tag_matches(dataset: Dataset, context: Context) -> Iterator[Match]:
    """The tags that name listed concepts. They are close matches, since people tag loosely.

    Mappings are published, so a spelling that the rules do not list needs two users.
    """
    taggings, vocabulary = dataset.taggings, context.vocabulary
    tags = taggings["tag"].unique().tolist()
    named = {tag: id_ for tag in tags if (id_ := context.reader.listed(tag))}
    used = taggings[taggings["tag"].isin(named)]
    users = used["user"].groupby(used["tag"].astype("str").map(str.lower)).nunique()
    for tag, id_ in sorted({tag.lower(): id_ for tag, id_ in named.items()}.items()):
        is_listed = tag in map(str.lower, vocabulary.concepts[id_].names)
        # Names are compared without the word "film", but "film history" is not history.
        if is_listed or (users[tag] > 1 and not tag.startswith(("film", "movie", "cinema"))):
            iri = urn(dataset.edition, "tag", tag)
            yield Match(id_, _TAGS, iri, tag, CLOSE, vocabulary.rules.confidence["close name"])


def _add_source_labels(vocabulary: FacetVocabulary, matches: Iterable[Match]) -> None:
    """Give the concepts the labels of their equivalents in the sources as synonyms."""
    for match in matches:
        if match.relation in (EXACT, CLOSE) and not vocabulary.rules.opaque.fullmatch(match.name):
            vocabulary.add_synonym(match.concept, match.name)


def _match_table(matches: Iterable[Match]) -> pd.DataFrame:
    table = pd.DataFrame(list(matches), columns=Match._fields)
    return table.astype(dict.fromkeys(Match._fields, "str") | {"confidence": "float64"})


def _about(table: pd.DataFrame, concepts: Concepts) -> pd.DataFrame:
    """The rows whose `concept` is one of these."""
    is_kept = np.array([id_ in concepts for id_ in table["concept"].tolist()], bool)
    return table[is_kept].reset_index(drop=True)


def _titles(items: pd.DataFrame) -> dict[str, str]:
    return dict(zip(items["item"].tolist(), items["title"].tolist(), strict=True))


def _catalogue(dataset: Dataset, graphs: Mapping[str, FilmGraph]) -> pd.DataFrame:
    """Each film's `item`, `title` and `year`, and a `fingerprint` that changes with its row or its links."""
    items = dataset.items.reset_index(drop=True)
    inputs = items[["item", "title", "year", "genres"]].copy()
    for name, graph in sorted(graphs.items()):
        inputs[f"{name} link"] = (
            graph.links.set_index("item")["iri"].reindex(items["item"], fill_value="").array
        )
        counts = graph.attributes["item"].value_counts()
        inputs[f"{name} attributes"] = counts.reindex(items["item"], fill_value=0).to_numpy()
    fingerprints = pd.util.hash_pandas_object(inputs, index=False, categorize=False)
    return items[["item", "title", "year"]].assign(fingerprint=fingerprints)
