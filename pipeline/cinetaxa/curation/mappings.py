"""Writing `curated` as SKOS, with what a source's taxonomy lacks: more labels, and mappings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from cinetaxa import rdf, taxonomy
from cinetaxa.taxonomy import Taxonomy


def curated_ntriples(
    graph: Taxonomy,
    synonyms: Mapping[str, Sequence[str]],
    hidden_labels: Mapping[str, Sequence[str]],
    mappings: pd.DataFrame,
    licences: Iterable[str],
) -> Iterator[str]:
    """Lines of N-Triples in a fixed order. No text is two kinds of label of a concept, which SKOS forbids."""
    yield from taxonomy.ntriples(graph)
    for licence in licences:
        value = rdf.iri_term(licence) if "://" in licence else rdf.literal_term(licence)
        yield f"{rdf.iri_term(rdf.urn('scheme', graph.name))} {rdf.DCTERMS.license.n3()} {value} .\n"
    terms = {iri: rdf.iri_term(iri) for iri in graph.parents}
    for iri, term in terms.items():
        kinds = dict.fromkeys(hidden_labels.get(iri, ()), "hiddenLabel") | dict.fromkeys(
            synonyms[iri], "altLabel"
        )
        kinds.pop(graph.label(iri), None)
        for name, kind in kinds.items():
            yield f"{term} <{rdf.SKOS}{kind}> {rdf.literal_term(name, language=graph.language)} .\n"
    for iri, relation, other in mappings[["concept", "relation", "iri"]].itertuples(index=False):
        yield f"{terms[iri]} <{rdf.SKOS}{relation.removeprefix('skos:')}> {rdf.iri_term(other)} .\n"
