"""The outcome of linking a catalogue to one source."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.files import write_text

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
_VERSION = 1


def table(rows: list, columns: Mapping[str, str]) -> pd.DataFrame:
    """Rows as a table whose types do not depend on whether it is empty."""
    return pd.DataFrame(rows, columns=list(columns)).astype(dict(columns))


@dataclass(frozen=True, eq=False)
class Linking:
    """Each film of the catalogue is in exactly one of the two tables, in the catalogue's order.

    Attributes:
        links: `item`, `iri`, `confidence` (the chance that the link is right), `title`, `evidence`,
            `runner_up` and `runner_up_confidence`, and `warning`: an id or an override that disagrees.
        unlinked: `item`, `reason`, `title`, the best `candidate` with its `confidence` and `evidence`,
            and `warning`.
        same_as: Each linked film's IRIs in other sources, with the confidence of the link that gave them.
    """

    links: pd.DataFrame
    unlinked: pd.DataFrame
    same_as: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        """Write into a folder. Equal linkings give equal bytes."""
        content = {
            "version": _VERSION,
            "links": self.links.to_numpy().tolist(),
            "unlinked": self.unlinked.to_numpy().tolist(),
            "same_as": self.same_as,
        }
        write_text(folder / _FILE, json.dumps(content, ensure_ascii=False) + "\n")

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read what `save` wrote."""
        try:
            content = json.loads((folder / _FILE).read_bytes())
            if content["version"] != _VERSION:
                raise ValueError(f"it has version {content['version']}, not {_VERSION}")
            links, unlinked = table(content["links"], LINKS), table(content["unlinked"], UNLINKED)
            return cls(links, unlinked, content["same_as"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / _FILE} cannot be read ({error}). Delete {folder}.") from None
