"""What one source says about the films of a catalogue."""

from dataclasses import dataclass, field

import pandas as pd

from cinetaxa.taxonomy import Taxonomy


def _no_facts() -> pd.DataFrame:
    return pd.DataFrame(columns=["item", "relation", "value", "label"], dtype="str")


@dataclass(frozen=True, eq=False)
class FilmGraph:
    """One source's facts about a catalogue. Every column is text, but for `confidence`.

    Attributes:
        taxonomy: Pruned to what the films use.
        links: The linked films: `item`, `iri`, `confidence`, then the evidence.
        attributes: `item`, `concept`: the direct attributes, each a concept of `taxonomy`.
        people: `item`, `role` (such as `director`), `person` (an IRI), `label`.
        abstracts: `item`, `text`, and its `kind`: `abstract`, or `description` for a single line.
        facts: `item`, `relation` (such as `studio`), `value` (an IRI), and the value's `label`.
            A literal gets an IRI under `urn:cinetaxa:value:`, and is its label.
    """

    taxonomy: Taxonomy
    links: pd.DataFrame
    attributes: pd.DataFrame
    people: pd.DataFrame
    abstracts: pd.DataFrame
    facts: pd.DataFrame = field(default_factory=_no_facts)
