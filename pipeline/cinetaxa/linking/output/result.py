"""The outcome of linking a catalogue to one source."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.storage import RecordFormat

LINKS = {
    "item": "str",
    "iri": "str",
    "confidence": "float64",
    "title": "str",
    "evidence": "str",
    "runner_up": "str",
    "runner_up_confidence": "float64",
    "warning": "str",
}
UNLINKED = {
    "item": "str",
    "reason": "str",
    "title": "str",
    "candidate": "str",
    "confidence": "float64",
    "evidence": "str",
    "warning": "str",
}
_FILE = "linking.json"
_FORMAT = RecordFormat(
    1,
    "Delete its folder.",
    stamp="version",
    encode=lambda record: json.dumps(record, ensure_ascii=False) + "\n",
)


def typed_table(rows: list, columns: Mapping[str, str]) -> pd.DataFrame:
    """Rows as a table whose types do not depend on whether it is empty."""
    return pd.DataFrame(rows, columns=list(columns)).astype(dict(columns))


class Choice(NamedTuple):
    """What a reviewer needs to know about one film's link.

    Attributes:
        doubt: What speaks against the link, in words; empty if nothing does, or there is no link.
        pages: The label of each page that could be the film, by IRI, likeliest first.
    """

    doubt: str = ""
    pages: Mapping[str, str] = {}


@dataclass(frozen=True, eq=False)
class Linking:
    """A catalogue's links to one source. Each film is in one of the two tables, in the catalogue's order.

    Attributes:
        links: `item`, `iri`, `confidence` (the chance that the link is right), `title`, `evidence`,
            `runner_up` and `runner_up_confidence`, and `warning`: an id or an override that disagrees.
        unlinked: `item`, `reason`, `title`, the best `candidate` with its `confidence` and `evidence`,
            and `warning`.
        same_as: Each linked film's IRIs in other sources, with the confidence of the link that gave them.
        namespaces: The source's namespace by its prefix, if no bundled recipe declares it.
        choices: The `Choice` of each film that has a candidate.
    """

    links: pd.DataFrame
    unlinked: pd.DataFrame
    same_as: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    namespaces: Mapping[str, str] = field(default_factory=dict)
    choices: Mapping[str, Choice] = field(default_factory=dict)

    @classmethod
    def unanswered(cls, items: pd.DataFrame, reason: str) -> Self:
        """A linking in which every film of `items` is unlinked for this reason."""
        rows = items[["item", "title"]].assign(
            reason=reason, candidate="", confidence=0.0, evidence="", warning=""
        )
        return cls(typed_table([], LINKS), typed_table(rows.to_dict("records"), UNLINKED))

    def merged(self, newer: "Linking", items: pd.DataFrame) -> Self:
        """The linking of `items`, in their order: by `newer` for the films that it has, else by this one."""
        order, renewed = pd.Index(items["item"]), {*newer.links["item"], *newer.unlinked["item"]}

        def merge(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
            rows = pd.concat([old[~is_in(old["item"], list(renewed))], new])
            rows.index = order.get_indexer(rows["item"])
            return rows[rows.index >= 0].sort_index(ignore_index=True)

        def by_item(old: Mapping, new: Mapping) -> dict:
            values = ((item, (new if item in renewed else old).get(item)) for item in order.tolist())
            return {item: value for item, value in values if value}

        return type(self)(
            merge(self.links, newer.links),
            merge(self.unlinked, newer.unlinked),
            by_item(self.same_as, newer.same_as),
            {**self.namespaces, **newer.namespaces},
            by_item(self.choices, newer.choices),
        )

    def save(self, folder: Path) -> None:
        """Write into a folder. Equal linkings give equal bytes."""
        record = {
            "links": self.links.to_numpy().tolist(),
            "unlinked": self.unlinked.to_numpy().tolist(),
            "same_as": self.same_as,
        }
        optional = {"namespaces": self.namespaces, "choices": self.choices}
        _FORMAT.write(folder / _FILE, record | {key: value for key, value in optional.items() if value})

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read what `save` wrote."""
        with _FORMAT.read(folder / _FILE) as record:
            links, unlinked = typed_table(record["links"], LINKS), typed_table(record["unlinked"], UNLINKED)
            choices = {item: Choice(*choice) for item, choice in record.get("choices", {}).items()}
            return cls(links, unlinked, record["same_as"], record.get("namespaces", {}), choices)
