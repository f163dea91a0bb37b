"""Writing `curated` as SKOS, with what a source's taxonomy lacks: more labels, and mappings."""

from collections.abc import Iterable, Iterator

import pandas as pd

from cinetaxa import rdf, taxonomy
from cinetaxa.curation.concepts import Visibility
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.taxonomy import Taxonomy


def curated_ntriples(
    graph: Taxonomy, hierarchy: Hierarchy, base: str, mappings: pd.DataFrame, licences: Iterable[str]
) -> Iterator[str]:
    """The concepts of `graph` as lines of N-Triples, in a fixed order.

    As SKOS requires, no text is two kinds of label of one concept, and no pair has two mapping relations.
    """
    yield from taxonomy.ntriples(graph)
    yield from (taxonomy.licence_triple(graph.name, licence) for licence in licences)
    terms = {iri: rdf.iri_term(iri) for iri in graph.parents}
    folded = _folded_labels(hierarchy)
    for iri, term in terms.items():
        id_ = iri.removeprefix(base)
        kinds = dict.fromkeys(folded.get(id_, ()), "hiddenLabel")
        kinds |= dict.fromkeys(hierarchy[id_].synonyms, "altLabel")
        kinds.pop(graph.label(iri), None)
        for name, kind in kinds.items():
            yield f"{term} <{rdf.SKOS}{kind}> {rdf.literal_term(name, language=hierarchy[id_].language)} .\n"
    pairs = mappings[mappings["concept"].isin(terms)].drop_duplicates(["concept", "iri"])
    for iri, relation, other in pairs[["concept", "relation", "iri"]].itertuples(index=False):
        yield f"{terms[iri]} <{rdf.SKOS}{relation.removeprefix('skos:')}> {rdf.iri_term(other)} .\n"


def _folded_labels(hierarchy: Hierarchy) -> dict[str, list[str]]:
    """For each shown concept but the headings, the labels of those that are folded into it."""
    labels: dict[str, list[str]] = {}
    for id_, concept in hierarchy.items():
        for shown in hierarchy.shown_as[id_] if concept.state == Visibility.FOLDED else ():
            if not hierarchy[shown].heading:
                labels.setdefault(shown, []).append(concept.label)
    return labels
