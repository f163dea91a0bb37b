"""The summaries that `run`, `update` and `extract` return."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from cinetaxa.text import counted, one_line
from cinetaxa.workspace.gate.gate import Verdict
from cinetaxa.workspace.gate.results import GateResult
from cinetaxa.workspace.history import History
from cinetaxa.workspace.pipeline.stages import SKIPPED
from cinetaxa.workspace.store.artefacts import Artefact
from cinetaxa.workspace.store.store import Store

_SHOWN = 12


@dataclass(frozen=True)
class Summary:
    """What a `run` or an `update` did and left in service. `str` gives it in words.

    Attributes:
        outcome: `promoted`, `forced` or `unchanged`.
        deployment: The id of what is now in service, by which a rollback can return to it.
        dataset: The edition, and counts of films, users, ratings and taggings.
        taxonomies: By name, the snapshot's id and counts, what became of it, and its source.
        curated: The snapshot's id and counts, and the `flagged_edits`; None without a source.
        model: The fitted model's name; None when there are no ratings.
        computed: The stages that had to run. The others were answered from the workspace.
        gates: Each of the gate's checks, with its figures.
        growth: After an update, the change in each of the dataset's counts that changed.
        run_due: After an update, the reasons why it is time for a `run`, if it is.
        waiting: After an update, the number of films that each source has yet to answer for, if any.
    """

    outcome: str
    deployment: str
    dataset: Mapping[str, Any]
    taxonomies: Mapping[str, Mapping[str, Any]]
    curated: Mapping[str, Any] | None
    model: str | None
    computed: Sequence[str]
    gates: Sequence[GateResult]
    run_due: Sequence[str] = ()
    waiting: Mapping[str, int] = field(default_factory=dict)
    growth: Mapping[str, int] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {"exit_code": 0, **asdict(self)}

    def __str__(self) -> str:
        counts = (counted(self.dataset[f"{noun}s"], noun) for noun in ("film", "user", "rating", "tagging"))
        lines = [("data", f"{self.dataset['edition']}: {', '.join(counts)}")]
        if self.growth:
            changes = ("+" * (by > 0) + counted(by, kind[:-1]) for kind, by in self.growth.items())
            lines.append(("", f"this update: {', '.join(changes)}"))
        lines += [("", line) for line in _data_lines(self.dataset)]
        for name, found in self.taxonomies.items():
            share = found["linked_films"] / max(found["films"], 1)
            direct, indirect = (
                counted(found[f"{k}_attributes"], f"{k} attribute") for k in ("direct", "indirect")
            )
            lines += [
                (name, f"{counted(found['linked_films'], 'film')} linked ({share:.1%})"),
                ("", f"{direct}, {indirect}, height {found['height']}"),
                *(("", line) for line in [*_fact_lines(found), *_snapshot_lines(found)]),
            ]
        if self.curated:
            concepts, facets = (counted(self.curated[f"{noun}s"], noun) for noun in ("concept", "facet"))
            lines.append(
                ("curated", f"{concepts} in {facets}, with {counted(self.curated['genres'], 'genre')}")
            )
        lines.append(("model", self.model or "none: the data has no ratings"))
        lines += _forced_lines(self.gates)
        lines.append(("service", f"deployment {self.deployment} ({self.outcome})"))
        for name, films in self.waiting.items():
            lines.append(("waiting", f"{name} has yet to answer for {counted(films, 'film')}"))
        if self.run_due:
            lines.append(("due", f"It is time for `cinetaxa run`: {'; '.join(self.run_due)}."))
        lines.append(("computed", ", ".join(self.computed) or "nothing; every stage is up to date"))
        return _aligned(lines)


def summarise(store: Store, verdict: Verdict, dataset: Artefact, computed: Sequence[str]) -> Summary:
    """The summary of a deployment that passed the gate."""
    deployment = verdict.deployment
    assert deployment is not None
    counts = {
        key: value for key, value in dataset.metadata.items() if key not in ("catalogue", "content", "tags")
    }
    if counts["skipped"]:
        counts["skipped_file"] = str(dataset.folder / SKIPPED)
    taxonomies = {event.name: History(store).describe(event) for event in verdict.events}
    key = deployment.curated
    curated = {"snapshot": key, **store.snapshots[key].counts} if key else None
    return Summary(
        deployment.outcome,
        deployment.id,
        counts,
        taxonomies,
        curated,
        deployment.model,
        computed,
        verdict.results,
    )


@dataclass(frozen=True)
class Extraction:
    """What an `extract` left in service. `str` gives it in words.

    Attributes:
        name: The taxonomy's name.
        snapshot: The snapshot's id.
        details: The snapshot's counts, what became of it, and its source.
        gates: Each of the gate's checks, with its figures.
    """

    name: str
    snapshot: str
    details: Mapping[str, Any]
    gates: Sequence[GateResult]

    def to_dict(self) -> dict[str, Any]:
        return {"exit_code": 0, "name": self.name, **self.details, "gates": list(map(asdict, self.gates))}

    def __str__(self) -> str:
        found = self.details
        size = f"{counted(found['concepts'], 'concept')}, {counted(found['edges'], 'edge')}"
        first = self.name, f"{size}, height {found['height']}"
        return _aligned([first, *(("", line) for line in _snapshot_lines(found)), *_forced_lines(self.gates)])


def _data_lines(dataset: Mapping[str, Any]) -> Iterator[str]:
    """What the filters removed, and what of the files was not read."""
    for step in dataset["filters"]:
        counts = (
            f"{step['before'][kind]:,} → {step['after'][kind]:,} {kind}"
            for kind in ("films", "users", "ratings")
        )
        yield f"{step['name']}: {', '.join(counts)}"
    if skipped := dataset["skipped"]:
        yield f"{counted(skipped, 'row')} left out wholly or in part, listed in {dataset['skipped_file']}"
    yield from textwrap.wrap(unread_note(dataset), 90, subsequent_indent="  ")


def unread_note(dataset: Mapping[str, Any]) -> str:
    """The files and the first few columns that were not read, in words; empty if all was."""

    def named(file: str, columns: Sequence[str]) -> str:
        more = f" and {len(columns) - _SHOWN} more" if len(columns) > _SHOWN else ""
        return f"{file} ({', '.join(columns[:_SHOWN])}{more})" if columns else file

    unread = "; ".join(named(*entry) for entry in dataset["unread"].items())
    return unread and f"not read: {one_line(unread)}"


def _forced_lines(results: Sequence[GateResult]) -> list[tuple[str, str]]:
    return [("forced", f"{result.subject}: {result.message}") for result in results if not result.passed]


def _fact_lines(found: Mapping[str, Any]) -> list[str]:
    """The share of the linked films that have each kind of fact, and the kinds that none has."""
    counts, linked = found["films_with"], max(found["linked_films"], 1)
    shares = [f"{kind} {_percent(count, linked)}" for kind, count in counts.items() if count]
    lacking = [kind for kind, count in counts.items() if not count]
    lines = [f"linked films with {', '.join(shares)}"] if shares else []
    lines += [f"the source gave no {', '.join(lacking)}"] if lacking else []
    return [part for line in lines for part in textwrap.wrap(line, 90, subsequent_indent="  ")]


def _percent(part: int, whole: int) -> str:
    """A whole percentage, which is 100% only for all, and 0% only for none."""
    return f"{min(max(round(100 * part / whole), 1), 99) if 0 < part < whole else 100 * part // whole}%"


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
