"""The summaries that `run` and `extract` return."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from cinetaxa.text import counted


@dataclass(frozen=True)
class Summary:
    """What a `run` did and left in service. `str` gives it in words.

    Attributes:
        dataset: The edition, and counts of films, users, ratings and taggings.
        taxonomies: By name, the snapshot's id and counts, what became of it, and its source.
        model: The fitted model's name; None when there are no ratings.
        computed: The stages that had to run. The others were answered from the workspace.
    """

    dataset: Mapping[str, Any]
    taxonomies: Mapping[str, Mapping[str, Any]]
    model: str | None
    computed: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        counts = (counted(self.dataset[f"{noun}s"], noun) for noun in ("film", "user", "rating", "tagging"))
        lines = [("data", f"{self.dataset['edition']}: {', '.join(counts)}")]
        if skipped := self.dataset["skipped"]:
            lines.append(
                ("", f"{counted(skipped, 'row')} left out, listed in {self.dataset['skipped_file']}")
            )
        for name, found in self.taxonomies.items():
            share = found["linked_films"] / max(found["films"], 1)
            direct, indirect = (
                counted(found[f"{k}_attributes"], f"{k} attribute") for k in ("direct", "indirect")
            )
            lines += [
                (name, f"{counted(found['linked_films'], 'film')} linked ({share:.1%})"),
                ("", f"{direct}, {indirect}, height {found['height']}"),
                *(("", line) for line in _snapshot_lines(found)),
            ]
        lines.append(("model", self.model or "none: the data has no ratings"))
        lines.append(("computed", ", ".join(self.computed) or "nothing; every stage is up to date"))
        return _aligned(lines)


@dataclass(frozen=True)
class Extraction:
    """What an `extract` left in service. `str` gives it in words.

    Attributes:
        name: The taxonomy's name.
        snapshot: The snapshot's id.
        details: The snapshot's counts, what became of it, and its source.
    """

    name: str
    snapshot: str
    details: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **self.details}

    def __str__(self) -> str:
        found = self.details
        size = f"{counted(found['concepts'], 'concept')}, {counted(found['edges'], 'edge')}"
        first = self.name, f"{size}, height {found['height']}"
        return _aligned([first, *(("", line) for line in _snapshot_lines(found))])


def _snapshot_lines(found: Mapping[str, Any]) -> list[str]:
    """What `run` and `extract` both say of a snapshot."""
    repairs = [counted(found["cut_edges"], "cut edge")]
    if "orphans" in found:
        repairs += [counted(found["inferred_edges"], "inferred edge"), counted(found["orphans"], "orphan")]
    lines = [", ".join(repairs), *([f"stopped by {found['stopped']}"] if found["stopped"] else [])]
    lines += [
        f"oldest answer from {endpoint['url']}: {endpoint['oldest_answer']}"
        for endpoint in found["source"]["endpoints"]
    ]
    return [*lines, f"snapshot {found['snapshot']} ({found['outcome']})"]


def _aligned(lines: Sequence[tuple[str, str]]) -> str:
    width = max(len(head) for head, _ in lines)
    return "\n".join(f"{head:{width}}  {text}" for head, text in lines)
