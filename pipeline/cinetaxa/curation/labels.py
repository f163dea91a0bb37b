"""Keeping the labels of the shown concepts distinct."""

from collections.abc import Iterable
from itertools import chain, count

from cinetaxa.curation.concepts import Concept, Concepts, facet_of


def distinct_labels(concepts: Concepts, shown: Iterable[str]) -> dict[str, Concept]:
    """The concepts that need a qualifier, with it, because one earlier in `shown` has their label."""
    holders: dict[str, str] = {}
    changed = {}
    for id_ in shown:
        concept = concepts[id_]
        if holder := holders.get(concept.label.casefold()):
            first = qualified(concepts, id_, facet_of(concepts, holder))
            labels = chain([first], (f"{first[:-1]} {number})" for number in count(2)))
            label = next(label for label in labels if label.casefold() not in holders)
            concept = changed[id_] = concept.relabelled(label)
        holders[concept.label.casefold()] = id_
    return changed


def qualified(concepts: Concepts, id_: str, rival_facet: str) -> str:
    """A label such as "Alien (series)": with the facet or, if its rival is in that too, with the parent."""
    concept, facet = concepts[id_], facet_of(concepts, id_)
    if not concept.parents:
        return f"{concept.label} (facet)"
    return (
        f"{concept.label} ({concepts[concept.parents[0] if facet == rival_facet else facet].label.lower()})"
    )
