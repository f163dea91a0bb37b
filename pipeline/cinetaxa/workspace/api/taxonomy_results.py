"""What the calls of `Workspace.taxonomies` return, each with its forms as text, JSON or a picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import taxonomy
from cinetaxa.text import counted

if TYPE_CHECKING:
    from cinetaxa.curation import Edit
    from cinetaxa.taxonomy import Finding, Taxonomy, TreeNode

_MAX_LABELS = 8


@dataclass(frozen=True)
class TreeView:
    """Part of a taxonomy as a tree. `str` draws it, and `nodes` has a record for each line."""

    taxonomy: Taxonomy
    nodes: Sequence[TreeNode]

    def to_records(self) -> list[dict[str, Any]]:
        return [node._asdict() for node in self.nodes]

    def to_svg(self) -> str:
        """The tree as a picture."""
        return taxonomy.tree_svg(self.nodes)

    def to_dot(self) -> str:
        """The tree as a graph for Graphviz."""
        return taxonomy.tree_dot(self.nodes)

    def __str__(self) -> str:
        return "\n".join([*taxonomy.tree_lines(self.nodes), "", taxonomy.summary(self.taxonomy)])


@dataclass(frozen=True)
class ConceptPaths:
    """The shortest path from a root through each of a concept's parents, up to `limit`. `str` prints them."""

    taxonomy: Taxonomy
    concept: str
    limit: int | None

    def to_dict(self) -> dict[str, Any]:
        graph, concept = self.taxonomy, self.concept
        return {
            "concept": concept,
            "label": graph.label(concept),
            "parents": graph.parents[concept],
            "cut_parents": [parent for child, parent in graph.cut if child == concept],
            "paths": [
                [step._asdict() for step in path] for path in taxonomy.paths(graph, concept, self.limit)
            ],
        }

    def __str__(self) -> str:
        return "\n".join(taxonomy.explain(self.taxonomy, self.concept, self.limit))


@dataclass(frozen=True)
class CheckReport:
    """The findings of a check, gravest first, and the names of those that make it fail."""

    taxonomy: Taxonomy
    findings: Sequence[Finding]
    failed: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.taxonomy.name,
            "passed": not self.failed,
            "findings": [*map(vars, self.findings)],
        }

    def to_text(self, limit: int | None = None) -> str:
        """The findings, each with its first `limit` cases."""
        lines = [
            line for each in self.findings for line in taxonomy.finding_lines(self.taxonomy, each, limit)
        ]
        return "\n".join([taxonomy.summary(self.taxonomy), *(lines or ["Nothing found."])])


@dataclass(frozen=True)
class EditReport:
    """An edit as it was written to `file`, with `curated` before and after it. `str` tells what changed."""

    edit: Edit
    file: Path
    before: Taxonomy
    after: Taxonomy

    def __str__(self) -> str:
        changes = taxonomy.diff(self.before, self.after)
        lines = [f"{self.file}, line {self.edit.line}: {self.edit.to_line()}"]
        for verb, graph, iris in (
            ("Now", self.after, changes.added),
            ("No longer", self.before, changes.removed),
        ):
            if iris:
                labels = "; ".join(map(graph.label, iris[:_MAX_LABELS]))
                labels += "; …" if len(iris) > _MAX_LABELS else ""
                lines.append(f"{verb} shown: {counted(len(iris), 'concept')} ({labels}).")
        lines += [f"{each.old} is now called {each.new}." for each in changes.relabelled]
        return "\n".join(lines)
