"""Finding the films in a branch of a taxonomy."""

import logging
from contextlib import suppress

from cinetaxa.errors import InputError
from cinetaxa.features.corpus import Corpus
from cinetaxa.taxonomy import Taxonomy
from cinetaxa.text import counted, one_line

log = logging.getLogger(__name__)


def films_under(corpus: Corpus, concept: str) -> list[str]:
    """The ids of the films that carry a concept or one below it, in each taxonomy that has the name."""
    films: set[str] = set()
    refusals = []
    by_iri = {name: graph for name, graph in corpus.graphs.items() if concept in graph.taxonomy.parents}
    for name, graph in (by_iri or corpus.graphs).items():
        try:
            iri = _find(graph.taxonomy, concept)
        except InputError as error:
            refusals.append(str(error))
            continue
        below = graph.attributes["concept"].isin([iri, *graph.taxonomy.descendants(iri)])
        found = set(graph.attributes["item"][below].tolist())
        log.info("Under %s in %s: %s", one_line(graph.taxonomy.label(iri)), name, counted(len(found), "film"))
        films |= found
    if len(refusals) == len(corpus.graphs):
        raise InputError(" ".join(refusals) or f"Cannot look {concept!r} up: no taxonomy is linked.")
    return [item for item in corpus.dataset.items["item"].tolist() if item in films]


def _find(taxonomy: Taxonomy, concept: str) -> str:
    """Look a concept up by name, and then with `films` or `film` added, as some sources name genres."""
    try:
        return taxonomy.find(concept)
    except InputError:
        for ending in "films", "film":
            with suppress(InputError):
                return taxonomy.find(f"{concept} {ending}")
        raise
