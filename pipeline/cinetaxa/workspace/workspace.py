"""`Workspace`, the entry point of the Python API. It only joins the parts, and hands each call to one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import taxonomy
from cinetaxa.curation import CURATED
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.parallel import cluster
from cinetaxa.tables import file_format
from cinetaxa.workspace.api import diffing, querying, recommending, reporting
from cinetaxa.workspace.api.links import Links
from cinetaxa.workspace.api.publishing import Publishing
from cinetaxa.workspace.api.recommending import ListRequest, Taste
from cinetaxa.workspace.api.similarity import similarity
from cinetaxa.workspace.api.sweeps import Sweeps
from cinetaxa.workspace.api.tags import Tags
from cinetaxa.workspace.api.taxonomies import Taxonomies
from cinetaxa.workspace.history import History
from cinetaxa.workspace.locations import SourceLocations, as_locations
from cinetaxa.workspace.outputs import check_outputs
from cinetaxa.workspace.pipeline.extract import extract
from cinetaxa.workspace.pipeline.link import link
from cinetaxa.workspace.pipeline.rollback import Rollbacks
from cinetaxa.workspace.pipeline.run import run
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import Stages
from cinetaxa.workspace.pipeline.update import update
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.pruning import Pruning, prune
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import RESTORABLE, Command, Deployment
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.curation import Curated
    from cinetaxa.datasets import Dataset
    from cinetaxa.evaluation import Evaluation
    from cinetaxa.exports import Export
    from cinetaxa.features import Corpus
    from cinetaxa.linking import Linking
    from cinetaxa.recommenders import Ids, Recommender
    from cinetaxa.taxonomy import Similarity, Taxonomy
    from cinetaxa.workspace.changes import Changes
    from cinetaxa.workspace.pipeline.stages import Data
    from cinetaxa.workspace.pipeline.summary import Extraction, Summary
    from cinetaxa.workspace.project import Project


class Workspace:
    """A folder of caches, snapshots and models, with a method for each command.

    It keeps serving the state that it first read, so its answers agree with each other. A `project`,
    such as `Project.read(path)`, gives `run` its defaults, and its `offline` holds for every call.

    Attributes:
        path: The folder.
        taxonomies: The calls behind `cinetaxa taxonomy show`, `path`, `check` and so on.
        links: The calls behind `cinetaxa links`.
        tags: The calls behind `cinetaxa tags`.
        sweeps: The calls behind `cinetaxa sweep`.
    """

    def __init__(
        self, path: str | PathLike[str] = "cinetaxa-workspace", project: Project | None = None
    ) -> None:
        self.path = Path(path).expanduser()
        self.store = Store(self.path, project)
        self._stages = stages = Stages(self.store)
        self.service = Service(self.store, stages)
        self._history = History(self.store)
        self._rollbacks = Rollbacks(self.store, stages, self._history)
        self._publishing = Publishing(self.store, self.service)
        self.taxonomies = Taxonomies(self._history, self.service)
        self.links = Links(self.store, self.service, stages, self._history)
        self.tags = Tags(self.store, self.service, self._history)
        self.sweeps = Sweeps(self.store, self.service)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    def reload(self) -> None:
        """Pick up what other processes have put in service since."""
        self.store.reload()

    # Commands that change the workspace.

    def run(
        self,
        data: Data | None = None,
        *,
        project: Project | None = None,
        force: bool = False,
        dask: str | None = None,
        **options: Any,
    ) -> Summary:
        """Link the films, extract their taxonomies, fit a model, and put all of it in service at once.

        Args:
            data: A MovieLens folder, zip or edition name, a folder of your own files, or a `Dataset`.
            project: Defaults for `data` and the options, such as `Project.read(path)`.
            force: Promote what fails a gate.
            dask: The address of a Dask scheduler to compute on.
            options: The keys of a project file: `dbpedia`, `tags`, `model` and so on.
        """
        from cinetaxa.workspace.project import Project  # only commands that read recipes need pydantic

        project = (project or self.store.project or Project()).updated(options)
        data = project.data if data is None else data
        if data is None:
            raise InputError("Name the data: `cinetaxa run DATA`, or `data` in a cinetaxa.toml.")
        with cluster(dask), self.tags.preparing() as on_read:
            return self._noting_lost_edits(run(self._stages, data, project, force=force, on_read=on_read))

    def update(self, data: Data | None = None, *, offline: bool = False, force: bool = False) -> Summary:
        """Take in new ratings and films, with the last run's sources and options.

        The taxonomies keep their edges, and the model its fitted weights. `data` defaults to the last run's.
        """
        return self._noting_lost_edits(update(self._stages, data, offline=offline, force=force))

    def _noting_lost_edits(self, summary: Summary) -> Summary:
        if summary.curated is None:
            return summary
        lost = self.service.lost_edits()
        return replace(summary, curated={**summary.curated, "flagged_edits": lost})

    def extract(
        self,
        recipe: str | Path,
        source: SourceLocations = None,
        *,
        roots: Sequence[str] | None = None,
        max_depth: int | None = None,
        exclusions: bool = True,
        language: str | None = None,
        offline: bool = False,
        refresh: bool = False,
        force: bool = False,
        output: Path | None = None,
    ) -> Extraction:
        """Walk one whole taxonomy into a snapshot. `taxonomy(name, "extract")` then opens it.

        `language` chooses a thesaurus's labels. `output` gets it as SKOS once it has passed the gate.
        """
        options: dict[str, Any] = {
            "roots": as_locations(roots) or None,
            "max_depth": max_depth,
            "exclusions": exclusions,
            **({"language": language} if language else {}),
        }
        loaded = taxonomy.load_recipe(recipe).with_options(**options)
        asked = RecipeSource(
            loaded, as_locations(source), self.store.access(offline=offline, refresh=refresh, force=force)
        )
        self.check_outputs([output], [recipe, *asked.given])
        return extract(self._stages, asked, options, output, force=force)

    def link(
        self,
        data: Data,
        to: str | Path | None = None,
        source: SourceLocations = None,
        *,
        overrides: str | Path | None = None,
        offline: bool = False,
        refresh: bool = False,
        output: Path | None = None,
    ) -> Linking:
        """Link a catalogue to the source of the recipe `to`. Models keep the links of the last `run`.

        `output` gets the links as `.tsv`, `.sssom.tsv`, `.nt` or `.ttl`.
        """
        recipe = taxonomy.load_recipe(to or taxonomy.default_recipe())
        asked = RecipeSource(
            recipe, as_locations(source), self.store.access(offline=offline, refresh=refresh)
        )
        self.check_outputs([output], [data, to, overrides, *asked.given])
        return link(self._stages, data, to, asked, overrides, output)

    def restore(self, to: str | None = None) -> Deployment:
        """Put an earlier deployment back in service whole: its data, links, taxonomies and model.

        `to` is the start of an id in `deployments()`. The default is the one that the present one replaced.
        """
        return self._rollbacks.restore(to)

    def rollback(
        self, name: str | None = None, *, to: str | None = None, command: Command | None = None
    ) -> Snapshot:
        """Put an earlier snapshot of a taxonomy in service: by default the one that the present one replaced.

        `to` is the start of the id of any snapshot in the taxonomy's history.
        """
        return self._rollbacks.taxonomy(name, command, to)

    def prune(self, keep: int = RESTORABLE, *, dry_run: bool = False) -> Pruning:
        """Delete the snapshots and data that only deployments before the last `keep` need."""
        return prune(self.store, keep, dry_run=dry_run)

    def check_outputs(
        self,
        outputs: Iterable[str | PathLike[str] | None],
        inputs: Iterable[object] = (),
        *,
        slice_for: str | None = None,
    ) -> None:
        """Raise InputError if an output would replace an input, the last run's, or a workspace file."""
        check_outputs(self.store, outputs, inputs, slice_for=slice_for)

    # What is in service.

    @property
    def dataset(self) -> Dataset:
        """The films, ratings and tags in service."""
        return self.service.dataset

    @property
    def corpus(self) -> Corpus:
        """The dataset with each source's facts about its films: all that a model learns from."""
        return self.service.corpus

    def snapshot(self, name: str | None = None, command: Command | None = None) -> Snapshot:
        """The snapshot in service for a taxonomy, by default the last run's first."""
        return self._history.snapshot(name, command)

    def taxonomy(self, name: str | None = None, command: Command | None = None) -> Taxonomy:
        """A taxonomy in service. It opens as a graph with `to_networkx()` or `to_rdflib()`."""
        snapshot = self.snapshot(name, command)
        return self.curated.taxonomy if name == CURATED else snapshot.taxonomy

    @property
    def curated(self) -> Curated:
        """The curated taxonomy with its films, evidence and mappings, as edited."""
        return self.service.require_curated()

    def linking(self, name: str | None = None) -> Linking:
        """The links and the unlinked films of a source in service."""
        last = self._history.events_for(name, "run")[-1]
        in_service = last.name in self.store.state.graphs
        return self.service.linking(last.name) if in_service else self.snapshot(name, "run").linking

    def model(self, name: str | None = None, **settings: Any) -> Recommender[Any]:
        """A fitted model, by default the run's. It is fitted and stored first if need be."""
        return self.service.model(name, settings)

    def history(self, name: str | None = None) -> pd.DataFrame:
        """One row for each thing that happened to a snapshot, oldest first."""
        return self._history.event_table(name)

    def deployments(self) -> pd.DataFrame:
        """One row for each run, update and rollback that changed anything or was rejected, oldest first."""
        return self._history.deployment_table()

    def diff(
        self,
        name: str | None = None,
        *,
        old: str | None = None,
        new: str | None = None,
        command: Command | None = None,
        model: str | None = None,
        users: bool = True,
    ) -> Changes:
        """Compare two snapshots, by default the latest change, whether or not it passed the gate.

        `old` and `new` are ids or their starts. `users` compares every user's top ten under `model`,
        which is fitted on the present ratings with each of the two snapshots.
        """
        return diffing.diff(
            self._history, self.service, name, command, old=old, new=new, model=model, users=users
        )

    # Answers and products.

    def recommend(
        self,
        users: Ids | None = None,
        *,
        liked: Ids | None = None,
        disliked: Ids | None = None,
        concepts: str | Sequence[str] | None = None,
        ratings: str | PathLike[str] | None = None,
        adventure: float = 0,
        model: str | None = None,
        n: int = 10,
        candidates: Ids | Path | None = None,
        under: str | Sequence[str] | None = None,
        not_under: str | Sequence[str] | None = None,
        explain: bool = False,
        dask: str | None = None,
        settings: Mapping[str, Any] | None = None,
        **more_settings: Any,
    ) -> pd.DataFrame:
        """The best unseen films for some users, or by default for all, as `user item rank score title`.

        Args:
            liked: In place of `users`, the titles that a newcomer likes.
            disliked: The titles that a newcomer dislikes.
            concepts: The concepts that a newcomer likes.
            ratings: A file of a newcomer's own ratings, such as an export from Letterboxd or IMDb.
            adventure: The dial, from 0 (safe) to 1: lists that follow the user's spread of genres, with
                less-known films.
            candidates: List only the films with these ids, or those in this file.
            under: List only the films in this branch of a taxonomy, or in all of these branches.
            not_under: List no film in this branch, or in any of these.
            explain: Add the columns `because`, `path` and `reasons`.
            settings: The model's settings, which may also be given as keywords.
        """
        request = ListRequest(
            model, {**(settings or {}), **more_settings}, n, candidates, under, not_under, explain
        )
        with cluster(dask):
            return recommending.recommend(
                self.service, users, Taste(liked, disliked, concepts, ratings), adventure, request
            )

    def similar(
        self,
        films: Ids,
        *,
        model: str | None = None,
        n: int = 10,
        candidates: Ids | Path | None = None,
        under: str | Sequence[str] | None = None,
        not_under: str | Sequence[str] | None = None,
        explain: bool = False,
        settings: Mapping[str, Any] | None = None,
        **more_settings: Any,
    ) -> pd.DataFrame:
        """The films most like each of the given titles. The options are those of `recommend`."""
        request = ListRequest(
            model, {**(settings or {}), **more_settings}, n, candidates, under, not_under, explain
        )
        return recommending.similar(self.service, films, request)

    def query(self, sparql: str | PathLike[str]) -> pd.DataFrame | bool | querying.Triples:
        """Ask the films, links, facts, tags and taxonomies in SPARQL, given as text or as an `.rq` file.

        SELECT gives a DataFrame, ASK a bool, and CONSTRUCT or DESCRIBE `Triples`.
        """
        return querying.Querying(self.store, self.service, self.tags, self._publishing.provenance).query(
            sparql
        )

    def similarity(self, name: str | None = None) -> Similarity:
        """Path, Wu-Palmer and Lin similarity of `concepts` or `films` in a taxonomy, by default curated."""
        return similarity(self.service, name)

    def split(
        self, output: str | PathLike[str], protocol: str = "temporal", *, fold: int = 0
    ) -> dict[str, Path]:
        """Write a protocol's `train.tsv`, `validation.tsv` and `test.tsv` into the folder `output`."""
        return self._publishing.split(output, protocol, fold)

    def evaluate(
        self,
        models: Any = None,
        *,
        settings: Mapping[str, Any] | None = None,
        save_lists: str | PathLike[str] | None = None,
        **options: Any,
    ) -> Evaluation:
        """Compare models, by default the run's with `popular`. Test results are kept for the report.

        `models` and `options` are those of `cinetaxa.evaluation.evaluate`, such as `lists` and `protocol`.
        The folder `save_lists` gets each model's lists, as `lists` reads them.
        """
        return self._publishing.evaluate(models, settings, save_lists, options)

    def export(
        self, output: str | PathLike[str] | None = None, formats: str | Sequence[str] = "all", **options: Any
    ) -> Export:
        """Write datasets for other tools into the folder `output`, with id maps and a dataset card.

        `options` are those of `cinetaxa.exports.export`, such as `split`, `name` and `dry_run`.
        """
        return self._publishing.export(output, formats, options)

    def report(self, path: str | PathLike[str] | None = None, *, model: str | None = None) -> Path:
        """Write one self-contained HTML file, by default `report.html` in the workspace."""
        file = self.path / "report.html" if path is None else Path(path).expanduser()
        file_format(file, ["html"])
        self.check_outputs([file])
        write_text(file, reporting.report_html(self._history, self.service, model))
        return file
