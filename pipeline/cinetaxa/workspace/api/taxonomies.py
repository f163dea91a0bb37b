"""The calls behind the `cinetaxa taxonomy` commands that look into a taxonomy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import sparql, taxonomy
from cinetaxa.workspace.history import History
from cinetaxa.workspace.outputs import check_outputs
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.snapshots import Snapshot

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.taxonomy import Finding, Taxonomy


@dataclass(frozen=True)
class TreeView:
    """Part of a taxonomy as a tree. `str` draws it, and `nodes` has a record for each line."""

    taxonomy: Taxonomy
    nodes: Sequence[Any]

    def to_records(self) -> list[dict[str, Any]]:
        return [node._asdict() for node in self.nodes]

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
class Taxonomies:
    """`Workspace.taxonomies`: look into a taxonomy in service.

    `name` defaults to the last run's first taxonomy. `whole` selects the one from `extract`.
    """

    _history: History
    _service: Service

    def show(
        self,
        name: str | None = None,
        *,
        under: str | None = None,
        depth: int | None = 3,
        limit: int | None = 8,
        whole: bool = False,
    ) -> TreeView:
        """The tree `under` a concept, `depth` levels down, with the `limit` largest children of each."""
        snapshot = self._snapshot(name, whole)
        graph = snapshot.taxonomy
        top = None if under is None else graph.find(under)
        return TreeView(
            graph, taxonomy.tree(graph, snapshot.film_counts(), top=top, depth=depth, width=limit)
        )

    def path(
        self, concept: str, name: str | None = None, *, limit: int | None = 5, whole: bool = False
    ) -> ConceptPaths:
        """Why a concept, named by label or IRI, lies under the root."""
        graph = self._snapshot(name, whole).taxonomy
        return ConceptPaths(graph, graph.find(concept), limit)

    def check(
        self, name: str | None = None, *, strict: bool = False, topic: str | None = None, whole: bool = False
    ) -> CheckReport:
        """Look for cycles, orphans, drift and other faults. With `strict`, warnings fail the check too."""
        graph = self._snapshot(name, whole).taxonomy
        findings = taxonomy.check(graph, topic=topic)
        fatal = ("error", "warning") if strict else ("error",)
        return CheckReport(graph, findings, [each.check for each in findings if each.severity in fatal])

    def table(self, what: str, name: str | None = None, *, whole: bool = False) -> pd.DataFrame:
        """A list of `cut` or `inferred` edges, `orphans`, `excluded` concepts, all `concepts` or `edges`."""
        snapshot = self._snapshot(name, whole)
        return taxonomy.listing(snapshot.taxonomy, what, snapshot.film_counts())

    def skos(self, output: str | PathLike[str], name: str | None = None, *, whole: bool = False) -> None:
        """Write the taxonomy as SKOS, in the RDF syntax that the extension names."""
        check_outputs(self._history.store, [output])
        taxonomy.copy_skos(self._snapshot(name, whole).checked(), Path(output))

    def queries(self, recipe: str | Path | None = None) -> list[dict[str, str]]:
        """The `role`, `file` and `text` of each of a recipe's queries, checked but not run."""
        loaded = taxonomy.load_recipe(recipe or taxonomy.default_recipe())
        loaded.read_queries()
        return [
            {"role": role, "file": str(file), "text": sparql.Query.read(file).text}
            for role, file in loaded.query_files.items()
        ]

    def _snapshot(self, name: str | None, whole: bool) -> Snapshot:
        return self._history.snapshot(name, "extract" if whole else None)
