"""The calls behind the `cinetaxa taxonomy` commands that look into a taxonomy or edit `curated`."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cinetaxa import curation, sparql, taxonomy
from cinetaxa.curation import CURATED
from cinetaxa.errors import InputError
from cinetaxa.workspace.api.taxonomy_results import CheckReport, ConceptPaths, EditReport, TreeView
from cinetaxa.workspace.history import History
from cinetaxa.workspace.outputs import check_outputs
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.snapshots import Snapshot

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.curation import Curated
    from cinetaxa.taxonomy import Taxonomy


_CURATED_LISTS = ("mappings", "folded", "edits")


@dataclass(frozen=True)
class Taxonomies:
    """`Workspace.taxonomies`: look into a taxonomy in service, and edit `curated`.

    `name` defaults to the last run's first taxonomy. `whole` selects the one from `extract`.
    """

    _history: History
    _service: Service

    def show(
        self,
        name: str | None = None,
        *,
        under: str | None = None,
        depth: int | Literal["auto"] | None = "auto",
        limit: int | None = 8,
        whole: bool = False,
    ) -> TreeView:
        """The tree `under` a concept, `depth` levels down, with the `limit` largest children of each.

        The default depth is three, or one for all the facets of `curated`.
        """
        name = self._taxonomy_with(under, name, whole)
        graph, top = self._find(under, name, whole)
        curated = self._curated(name, whole)
        films = curated.film_counts if curated else self._snapshot(name, whole).film_counts()
        levels = depth if depth != "auto" else 1 if curated and not top else 3
        return TreeView(graph, taxonomy.tree(graph, films, top=top, depth=levels, width=limit))

    def path(
        self, concept: str, name: str | None = None, *, limit: int | None = 5, whole: bool = False
    ) -> ConceptPaths:
        """Why a concept, named by label or IRI, lies under the root."""
        graph, iri = self._find(concept, self._taxonomy_with(concept, name, whole), whole)
        return ConceptPaths(graph, str(iri), limit)

    def films(self, concept: str, name: str | None = None) -> pd.DataFrame:
        """The `item` and `title` of the films at or below a concept, and the `sources` that say so.

        The default is `curated`, and the sources for an IRI or a label that it lacks.
        """
        service = self._service
        if name not in (None, CURATED):
            items = service.dataset.items
            graph = self._history.snapshot(name, "run").graph(items)
            return curation.branch_films(concept, None, {name: graph}, items)
        curated = service.require_curated() if name else service.curated()
        if curated and curated.knows(concept):  # the dataset and the sources are slow to open
            return curation.branch_films(concept, curated, {}, curated.catalogue)
        return curation.branch_films(concept, curated, service.corpus.graphs, service.dataset.items)

    def why(self, film: str | int, concept: str | None = None) -> pd.DataFrame:
        """What each source says of a film, at or below a concept of `curated`, and what was accepted."""
        return self._service.require_curated().why(_film_name(film), concept)

    def edit(self, action: str, subject: str | int, object_: str = "") -> EditReport:
        """Edit `curated` as `cinetaxa taxonomy edit` does, such as `edit("rename", "Sports", "Sport")`."""
        before, file = self._service.require_curated(), self._history.store.edits
        stored = self._service.curated(edited=False) or before
        name = _film_name(subject) if action.lower() in curation.FILM_ACTIONS else str(subject)
        made = curation.add_edit(file, curation.Edit(action, name, object_), stored)
        return EditReport(made, file, before.taxonomy, self._service.require_curated().taxonomy)

    def check(
        self, name: str | None = None, *, strict: bool = False, topic: str | None = None, whole: bool = False
    ) -> CheckReport:
        """Look for cycles, orphans, drift and other faults. With `strict`, warnings fail the check too."""
        curated = self._curated(name, whole)
        graph = (curated or self._snapshot(name, whole)).taxonomy
        findings = taxonomy.check(graph, topic=topic)
        for edit, reason in curated.flagged if curated else ():
            findings.append(taxonomy.Finding("warning", "edits", f"{edit} does not apply: {reason}"))
        fatal = ("error", "warning") if strict else ("error",)
        failed = dict.fromkeys(each.check for each in findings if each.severity in fatal)
        return CheckReport(graph, findings, list(failed))

    def table(self, what: str, name: str | None = None, *, whole: bool = False) -> pd.DataFrame:
        """A list of `cut` or `inferred` edges, `orphans`, `excluded` concepts, all `concepts` or `edges`.

        `curated` also has `mappings`, `folded` concepts and `edits`, for which it is the default. Its
        `excluded` concepts are those of the sources that it does not use.
        """
        if what in _CURATED_LISTS and (whole or name not in (None, CURATED)):
            raise InputError(f"Only curated has {what}: try `cinetaxa taxonomy list {what} curated`.")
        if not (curated := self._curated(CURATED if what in _CURATED_LISTS else name, whole)):
            snapshot = self._snapshot(name, whole)
            return taxonomy.listing(snapshot.taxonomy, what, snapshot.film_counts())
        if what == "edits":
            return curation.edit_table(curation.read_edits(self._history.store.edits), dict(curated.flagged))
        if what == "excluded":
            return curated.unused(self._service.corpus.graphs)
        if what in ("concepts", *_CURATED_LISTS):
            return getattr(curated, what)()
        return taxonomy.listing(curated.taxonomy, what, curated.film_counts)

    def skos(
        self,
        output: str | PathLike[str],
        name: str | None = None,
        *,
        under: str | None = None,
        whole: bool = False,
    ) -> None:
        """Write the taxonomy, or the branch `under` a concept, as SKOS. The extension names the syntax."""
        check_outputs(self._history.store, [output])
        name = self._taxonomy_with(under, name, whole)
        if curated := self._curated(name, whole):
            curated.write_skos(Path(output), under)
        elif under is not None:
            graph = self._snapshot(name, whole).taxonomy
            taxonomy.write_skos(graph.branch(graph.find(under)), Path(output))
        else:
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

    def _curated(self, name: str | None, whole: bool) -> Curated | None:
        """`curated` as edited, if that is the taxonomy that is named."""
        return self._service.require_curated() if name == CURATED and not whole else None

    def _taxonomy_with(self, concept: str | None, name: str | None, whole: bool) -> str | None:
        """The `name`, or `curated` if none is given and the default taxonomy lacks a concept that it has."""
        if concept is None or name or whole or not self._service.has_run:
            return name
        try:
            self._snapshot(name, whole).taxonomy.find(concept)
        except (taxonomy.UnknownName, taxonomy.AmbiguousName):
            if (curated := self._service.curated()) and curated.knows(concept):
                return CURATED
        return name

    def _find(self, text: str | None, name: str | None, whole: bool) -> tuple[Taxonomy, str | None]:
        """A taxonomy, and the IRI of its concept that a text names, if there is a text."""
        curated = self._curated(name, whole)
        graph = (curated or self._snapshot(name, whole)).taxonomy
        return graph, None if text is None else (curated or graph).find(text)


def _film_name(film: str | int) -> str:
    """A film as commands name it. A number is an id, even where another film has it as its title."""
    return film if isinstance(film, str) else f"id:{film}"
