"""Keeping a concept's id, and so its IRI, when the source that it was named after relabels it."""

from collections.abc import Mapping

import pandas as pd

from cinetaxa.curation.building.vocabulary import FacetVocabulary
from cinetaxa.curation.concepts import Concept, Concepts
from cinetaxa.curation.curated import Curated


def former_ids(previous: Curated, concepts: Concepts, vocabulary: FacetVocabulary) -> dict[str, str]:
    """For each concept that its source may have relabelled, the id that `previous` gave it.

    That is an id of the same origin that has gone, for one that is new. A thesaurus's term has its own,
    which follows from its IRI.
    """
    former = {id_: id_ for id_ in vocabulary.terms if id_ in concepts and id_ in previous.hierarchy}
    taken = {*concepts}
    for origin, id_ in vocabulary.origins.items():
        is_new = id_ in concepts and id_ not in previous.hierarchy and id_ not in former
        if is_new and (was := previous.origins.get(origin)) and was not in taken:
            former[id_] = was
            taken.add(was)
    return former


def with_former_ids(concepts: Concepts, former: Mapping[str, str], previous: Concepts) -> dict[str, Concept]:
    """The concepts under their former ids, with their former names as synonyms."""
    renamed = {}
    for id_, concept in concepts.items():
        if id_ in former:
            concept = concept.also_called(previous[former[id_]].names)
        if not former.keys().isdisjoint(concept.parents):
            concept = concept._replace(parents=tuple(former.get(each, each) for each in concept.parents))
        renamed[former.get(id_, id_)] = concept
    return renamed


def kept_origins(origins: Mapping[str, str], concepts: Concepts, former: Mapping[str, str]) -> dict[str, str]:
    """The origins of these concepts, which have their former ids."""
    return {origin: kept for origin, id_ in origins.items() if (kept := former.get(id_, id_)) in concepts}


def with_ids_replaced(table: pd.DataFrame, former: Mapping[str, str]) -> pd.DataFrame:
    """A table with the former ids in its column `concept`."""
    return table.assign(concept=table["concept"].map(lambda id_: former.get(id_, id_))) if former else table
