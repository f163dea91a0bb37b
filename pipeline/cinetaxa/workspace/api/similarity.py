"""The call behind `cinetaxa taxonomy similarity`."""

from __future__ import annotations

from cinetaxa import taxonomy
from cinetaxa.errors import InputError
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.snapshots import CURATED


def similarity(service: Service, name: str | None) -> taxonomy.Similarity:
    """The similarity measures of a taxonomy in service, by default `curated` as edited."""
    items = service.dataset.items
    if name in (None, CURATED) and (curated := service.curated()):
        graph, attributes, counts = curated.taxonomy, curated.attributes, curated.film_counts
        find, total = curated.find, len(set(curated.members.nonzero()[0].tolist()))
    else:
        graphs = service.corpus.graphs
        if not (source := graphs.get(name or next(iter(graphs), ""))):
            names = ", ".join([*graphs, *[CURATED] * bool(service.deployment.curated)]) or "none"
            raise InputError(f"No taxonomy {name or CURATED} with films is in service. There are: {names}.")
        graph, attributes = source.taxonomy, source.attributes
        counts = taxonomy.film_counts(graph, attributes[["item", "concept"]].itertuples(index=False))
        find, total = graph.find, attributes["item"].nunique()
    return taxonomy.Similarity(taxonomy.ConceptSimilarity(graph, counts, total), find, items, attributes)
