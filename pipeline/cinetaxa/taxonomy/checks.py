"""Quality checks of a taxonomy: cycles, orphans, labels, topic drift and redundant edges."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from cinetaxa.errors import InputError
from cinetaxa.taxonomy.cycles import strong_components
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.redundancy import redundant_edges
from cinetaxa.taxonomy.traversal import topological_order
from cinetaxa.text import counted

Severity = Literal["error", "warning", "info"]
_SEVERITIES = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    """The result of one check. Each of `cases` is a concept, an edge, or a group of concepts."""

    severity: Severity
    check: str
    message: str
    cases: tuple[tuple[str, ...], ...] = ()


def check(taxonomy: Taxonomy, *, topic: str | None = None) -> list[Finding]:
    """Run every check on a taxonomy, and return the findings, errors first.

    `topic` replaces the recipe's pattern for on-topic labels.
    """
    findings = list(_check_structure(taxonomy))
    if not findings:  # the other checks rely on a sound graph
        findings += _check_extraction(taxonomy)
        findings += _check_labels(taxonomy)
        findings += _check_drift(taxonomy, topic or taxonomy.topic)
        findings += _check_redundancy(taxonomy)
    return sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity))


def finding_lines(taxonomy: Taxonomy, finding: Finding, limit: int | None = None) -> Iterator[str]:
    """A finding as lines of text, with its first `limit` cases."""
    yield f"{finding.severity}: {finding.check}: {finding.message}"
    for case in finding.cases[:limit]:
        if finding.check == "duplicate-labels":
            yield f"    {taxonomy.label(case[0])}: {' '.join(case[:limit])}"
        else:
            yield f"    {' < '.join(map(taxonomy.label, case))}"
    if limit is not None and len(finding.cases) > limit:
        yield f"    … and {len(finding.cases) - limit:,} more"


def _finding_if_any(
    severity: Severity, name: str, noun: str, remark: str, cases: Iterable[str | Iterable[str]]
) -> Iterator[Finding]:
    """One finding that counts and lists the cases, or none if there are no cases."""
    if listed := tuple((case,) if isinstance(case, str) else tuple(case) for case in cases):
        yield Finding(severity, name, f"{counted(len(listed), noun)} {remark}", listed)


def _check_structure(taxonomy: Taxonomy) -> Iterator[Finding]:
    parents = taxonomy.parents
    dangling = [(child, parent) for child, own in parents.items() for parent in own if parent not in parents]
    yield from _finding_if_any(
        "error", "dangling-edges", "edge", "to a parent that is not a concept", dangling
    )
    if not dangling and len(topological_order(parents)) < len(parents):
        loops = [[concept] for concept, own in parents.items() if concept in own]
        yield from _finding_if_any(
            "error", "cycles", "cycle", "left unbroken", loops + strong_components(parents)
        )


def _check_extraction(taxonomy: Taxonomy) -> Iterator[Finding]:
    orphans = taxonomy.orphans
    if len(orphans) > len(taxonomy.parents) / 2:
        remark = "without a way to a root, over half of all: check the root, and that the source is whole"
        yield from _finding_if_any("error", "orphans", "concept", remark, orphans)
    else:
        yield from _finding_if_any("warning", "orphans", "concept", "without a way to a root", orphans)
    yield from _finding_if_any("warning", "cycles", "edge", "cut to break cycles in the source", taxonomy.cut)
    if taxonomy.stopped:
        yield Finding("warning", "stopped", f"the walk was stopped by {taxonomy.stopped}")
    yield from _finding_if_any(
        "info", "inferred-edges", "edge", "inferred from names", sorted(taxonomy.inferred)
    )
    yield from _finding_if_any(
        "info", "excluded", "concept", "matched by the recipe's exclusions", taxonomy.excluded
    )


def _check_labels(taxonomy: Taxonomy) -> Iterator[Finding]:
    missing = (concept for concept in taxonomy.parents if concept not in taxonomy.labels)
    yield from _finding_if_any(
        "warning", "missing-labels", "concept", "without a label, named after the IRI", missing
    )
    namesakes = defaultdict(list)
    for concept, label in taxonomy.labels.items():
        namesakes[label.casefold()].append(concept)
    shared = sorted(concepts for concepts in namesakes.values() if len(concepts) > 1)
    yield from _finding_if_any("info", "duplicate-labels", "label", "shared by several concepts", shared)


def _check_drift(taxonomy: Taxonomy, topic: str) -> Iterator[Finding]:
    """Branches whose labels are off the topic for two levels or more, largest first."""
    try:
        on_topic = re.compile(topic, re.IGNORECASE).search
    except re.error as error:
        raise InputError(f"The topic {topic!r} is not a regular expression ({error}).") from None
    if not topic:
        yield Finding("info", "drift", "not checked: no topic is known for this root; give one with --topic")
        return
    depths = taxonomy.depths
    branch: dict[str, str] = {}  # for each concept off the topic, where its shortest way left it
    for concept, depth in depths.items():
        if depth and not on_topic(taxonomy.label(concept)):
            nearest = [parent for parent in taxonomy.parents[concept] if depths.get(parent) == depth - 1]
            branch[concept] = branch[nearest[0]] if all(map(branch.__contains__, nearest)) else concept
    sizes = {top: size for top, size in Counter(branch.values()).items() if size > 1}
    drifted = sum(sizes.values())
    severity: Severity = "error" if drifted > len(depths) / 2 else "warning"
    remark = f"where the labels leave the topic, with {drifted:,} of the {len(depths):,} concepts"
    yield from _finding_if_any(
        severity, "drift", "place", remark, sorted(sizes, key=lambda top: (-sizes[top], top))
    )


def _check_redundancy(taxonomy: Taxonomy) -> Iterator[Finding]:
    edges, unexamined = redundant_edges(taxonomy)
    remark = "implied by a longer path, and kept for the shorter distance"
    yield from _finding_if_any("info", "redundant-edges", "edge", remark, edges)
    if unexamined:
        message = f"the list is incomplete: the graph is too dense to search above {unexamined:,} concepts"
        yield Finding("warning", "redundant-edges", message)
