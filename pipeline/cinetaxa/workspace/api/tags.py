"""The calls behind `cinetaxa tags`."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa import datasets, features, tags
from cinetaxa.columns import is_in
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.storage import digest, digest_file
from cinetaxa.workspace.history import History
from cinetaxa.workspace.outputs import check_outputs
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.features import Corpus
    from cinetaxa.tags import Cloud, TagConcepts, Viewer
    from cinetaxa.taxonomy import Taxonomy
    from cinetaxa.workspace.store.artefacts import Artefact

    File = str | PathLike[str]

log = logging.getLogger(__name__)

_LEMMAS, _PREDICTIONS = "lemmas.json", "predictions.feather"
_PREPARED = range(3000, 500_000)
"""The numbers of taggings for which a run prepares the commands. It would slow other runs noticeably."""


@dataclass(frozen=True)
class Tags:
    """`Workspace.tags`: rank by tag clouds, and predict, show and export tags.

    With `exact_tags`, tags are taken as they are written: no lemmas are used and no concepts matched.
    """

    _store: Store
    _service: Service
    _history: History

    def rank(
        self,
        candidates: File,
        user: str | int,
        *,
        taggings: File | None = None,
        history: File | None = None,
        mode: str = "combined",
        neighbours: int = 3,
        personal_share: float = 0.5,
        vocabulary_size: int | None = None,
        exact_tags: bool = False,
        descriptions: File | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
        repeats: bool = False,
        n: int | None = None,
    ) -> pd.DataFrame:
        """Rank a file of `item,tag,weight` rows, or an XMLTV guide, by the user's tag clouds.

        Args:
            taggings: A file of `user,item,tag` rows, in place of the run's.
            history: A file of the items that the user watched.
            descriptions: For a guide: a file of `item,description` rows to learn tags from.
            start: For a guide, with `end`: when the programmes start.
            repeats: For a guide: list every showing of a title.
        """
        values = {"mode": mode, "neighbours": neighbours, "personal_share": personal_share}
        values |= {"vocabulary_size": vocabulary_size, "folding": tags.Folding.of(exact_tags)}
        with self._lemmas(exact_tags):
            settings = tags.RankSettings.parse(values, "tags rank")
            candidates = Path(candidates)
            if not datasets.is_guide(candidates):
                if descriptions or start or end or repeats:
                    raise InputError(
                        f"--descriptions, --from, --until and --repeats need a guide; {candidates} is none."
                    )
                clouds = tags.read_candidates(candidates)
                return tags.rank(self._viewer(str(user), taggings, history, exact_tags), clouds, settings)[:n]
            window, programmes = tags.Window(start, end), datasets.read_guide(candidates)
            viewer = self._viewer(str(user), taggings, history, exact_tags)
            examples = self._training_examples(viewer, descriptions)
            return tags.rank_guide(
                viewer, programmes, settings, examples=examples, window=window, repeats=repeats
            )[:n]

    def predict(
        self, items: Iterable[str | int] | Path | None = None, *, n: int = 5, exact_tags: bool = False
    ) -> pd.DataFrame:
        """Predicted tags for some films, given as ids or a file of them. The default is all without tags."""
        import pandas as pd  # slow to load, and most commands open a workspace without it

        named = datasets.read_ids(items) if isinstance(items, Path) else items
        ids, folding = None if named is None else list(map(str, named)), tags.Folding.of(exact_tags)

        def build(folder: Path) -> None:
            with self._lemmas(exact_tags):
                table = tags.predict_tags(self._service.corpus, ids, n=n, folding=folding)
            table.to_feather(folder / _PREDICTIONS)

        folder = self._stored("predicted-tags", build, items=digest(ids), n=n, folding=folding)
        table = pd.read_feather(folder / _PREDICTIONS)
        if ids is None and table.empty:
            log.info("Every film has tags already. Name the films to predict for with --items.")
        return table

    def cloud(
        self,
        film: str | int | None = None,
        *,
        user: str | int | None = None,
        n: int = 40,
        attributes: bool = False,
        exact_tags: bool = False,
    ) -> Cloud:
        """The `n` heaviest tags, or `attributes`, of a film or of a user."""
        if (film is None) == (user is None):
            raise InputError("Name either a film or, with --user, a user.")
        dataset = self._service.dataset
        chosen = str(user) if film is None else datasets.find_item(dataset.items, str(film))
        clouds = tags.Clouds(features.Corpus(dataset), saved=self._clouds_folder(exact_tags))
        return (clouds.user if film is None else clouds.film)(chosen, n, attributes=attributes)

    def match(self) -> pd.DataFrame:
        """The concepts that people's tags name, in the sources' taxonomies and in `curated`."""
        return self._concepts(exact_tags=False).to_frame()

    def export(self, output: File, *, exact_tags: bool = False) -> None:
        """Write the taggings in the MUTO vocabulary, in the RDF syntax that the extension names."""
        check_outputs(self._store, [output])
        tags.write_taggings(self._tagged_corpus(), Path(output), self._concepts(exact_tags))

    def triples(self, *, exact_tags: bool = False) -> Iterator[str]:
        """The lines of N-Triples that `export` writes."""
        return tags.tagging_triples(self._tagged_corpus(), self._concepts(exact_tags))

    @contextmanager
    def preparing(self) -> Iterator[Callable[[Artefact], None]]:
        """Wrap a run, so that it leaves the work of `cloud`, `match` and `export` done.

        The run hands its dataset to the yielded function. If that is new and has many tags, a second process
        loads the lemmas' dictionaries during the run, and the tags are folded once it has succeeded.
        """
        wanted = False

        def on_read(dataset: Artefact) -> None:
            nonlocal wanted
            if wanted := dataset.built and dataset.metadata["taggings"] in _PREPARED:
                until_the_end.enter_context(tags.lemma_process())

        with ExitStack() as until_the_end:
            yield on_read
            if wanted and self._service.deployment.snapshots:  # a run without sources is too short to wait
                # The run is in service by now. A command that needs this work tries again, and reports.
                with suppress(InputError, OSError):
                    self._clouds_folder(exact_tags=False)
                    self._concepts_folder(exact_tags=False)

    def _tagged_corpus(self) -> Corpus:
        """The dataset alone, which must have tags."""
        if self._service.dataset.taggings.empty:
            raise InputError(
                "The data has no tags. Join another edition's with `cinetaxa run DATA --tags DATA`."
            )
        return features.Corpus(self._service.dataset)

    def _concepts(self, exact_tags: bool) -> TagConcepts:
        return tags.TagConcepts.open(self._concepts_folder(exact_tags))

    def _concepts_folder(self, exact_tags: bool) -> Path:
        folding = tags.Folding.of(exact_tags)

        def build(folder: Path) -> None:
            with self._lemmas(exact_tags):
                tags.TagConcepts.of(self._service.corpus, folding).save(folder)

        edits = self._store.edits
        curated = [self._service.deployment.curated, digest_file(edits) if edits.is_file() else None]
        return self._stored("tag-concepts", build, folding=folding, curated=curated)

    def _clouds_folder(self, exact_tags: bool) -> Path:
        folding = tags.Folding.of(exact_tags)

        def build(folder: Path) -> None:
            with self._lemmas(exact_tags):
                tags.Clouds(self._service.corpus, folding).save(folder)

        return self._stored("tag-clouds", build, folding=folding)

    def _stored(self, kind: str, build: Callable[[Path], None], **inputs: object) -> Path:
        """The folder that `build` fills from the corpus in service. It is made once for these inputs."""
        return self._store.artefacts.get(kind, inputs | {"corpus": self._service.corpus_key}, build).folder

    @contextmanager
    def _lemmas(self, exact_tags: bool) -> Iterator[None]:
        """Use the lemmas that earlier commands looked up, on any data, and keep the new ones."""
        table: dict[str, str] = {}
        artefacts = self._store.artefacts
        keep = not exact_tags and self._service.has_run  # `rank` needs no workspace, and must not make one

        def write(folder: Path) -> None:
            write_text(folder / _LEMMAS, json.dumps(table))

        if keep:
            # Another command may be replacing the table just now. It only saves time, so do without.
            with suppress(FileNotFoundError):
                table |= json.loads((artefacts.get("lemmas", {}, write).folder / _LEMMAS).read_bytes())
        known = len(table)
        with tags.using_lemmas(table), nullcontext() if known or exact_tags else tags.lemma_process():
            yield
        if keep and len(table) > known:
            with suppress(FileNotFoundError):
                artefacts.get("lemmas", {}, write, stale=lambda _: True)

    def _viewer(self, user: str, taggings: File | None, history: File | None, exact_tags: bool) -> Viewer:
        """The user's history and everyone's tags, from the given files or else from the workspace."""
        watched = datasets.read_ids(Path(history)) if history else []
        taxonomies = [] if exact_tags else self._taxonomies()
        if taggings is None and not self._service.has_run:
            raise InputError(
                f"Name a file of user,item,tag rows with --taggings; {self._store.path} holds no run."
            )
        if taggings is not None:
            table, untagged = datasets.read_viewing(Path(taggings), user)
            watched += untagged
            # A file's ids need not be the workspace's, so its users get ratings only if the run read it.
            if watched or (table["user"] == user).any() or not self._was_read(Path(taggings)):
                return tags.Viewer.of(user, table, watched=watched, taxonomies=taxonomies)
            log.info(f"{user!r} is not in {taggings}, so their history is what they rated in the workspace.")
        return tags.Viewer.of(user, self._service.corpus, watched=watched, taxonomies=taxonomies)

    def _was_read(self, file: Path) -> bool:
        service = self._service
        return service.has_run and file.is_file() and digest_file(file) in service.dataset.checksums.values()

    def _taxonomies(self) -> list[Taxonomy]:
        """Every taxonomy that has passed the gate: the run's, and of the others the latest."""
        latest = {
            e.name: e.command
            for e in self._store.state.history
            if e.outcome != "rejected" and e.command != "update"
        }
        latest |= dict.fromkeys(self._store.state.graphs, "run")
        return [self._history.snapshot(name, command).taxonomy for name, command in latest.items()]

    def _training_examples(
        self, viewer: Viewer, descriptions: File | None
    ) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
        """Pairs of item descriptions and taggings, from which programmes' tags are predicted."""
        if descriptions:
            described = tags.read_descriptions(Path(descriptions))
            if not is_in(described.index, viewer.taggings["item"]).any():
                raise InputError(f"{descriptions} describes none of the tagged items; their ids must agree.")
            return [(described, viewer.taggings)]
        service = self._service
        return [(tags.film_descriptions(service.corpus), service.dataset.taggings)] if service.has_run else []
