"""The calls behind `cinetaxa tags`."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa import datasets, tags
from cinetaxa.errors import InputError
from cinetaxa.storage import digest_file
from cinetaxa.workspace.history import History
from cinetaxa.workspace.outputs import check_outputs
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.features import Corpus
    from cinetaxa.tags import Cloud, Viewer
    from cinetaxa.taxonomy import Taxonomy

    File = str | PathLike[str]

log = logging.getLogger(__name__)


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
        ids = datasets.read_ids(items) if isinstance(items, Path) else items
        return tags.predict_tags(self._service.corpus, ids, n=n, folding=tags.Folding.of(exact_tags))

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
        corpus = self._service.corpus
        chosen = str(user) if film is None else datasets.find_item(corpus.dataset.items, str(film))
        clouds = tags.Clouds(corpus, tags.Folding.of(exact_tags))
        return (clouds.user if film is None else clouds.film)(chosen, n, attributes=attributes)

    def match(self) -> pd.DataFrame:
        """The taxonomy concepts that people's tags name."""
        corpus = self._service.corpus
        return tags.Vocabulary([corpus.dataset.taggings["tag"]], corpus, tags.Folding.CONCEPTS).matches

    def export(self, output: File, *, exact_tags: bool = False) -> None:
        """Write the taggings in the MUTO vocabulary, in the RDF syntax that the extension names."""
        check_outputs(self._store, [output])
        tags.write_taggings(self._tagged_corpus(), Path(output), tags.Folding.of(exact_tags))

    def triples(self, *, exact_tags: bool = False) -> Iterator[str]:
        """The lines of N-Triples that `export` writes."""
        return tags.tagging_triples(self._tagged_corpus(), tags.Folding.of(exact_tags))

    def _tagged_corpus(self) -> Corpus:
        if self._service.dataset.taggings.empty:
            raise InputError(
                "The data has no tags. Join another edition's with `cinetaxa run DATA --tags DATA`."
            )
        return self._service.corpus

    def _viewer(self, user: str, taggings: File | None, history: File | None, exact_tags: bool) -> Viewer:
        """The user's history and everyone's tags, from the given files or else from the workspace."""
        watched = datasets.read_ids(Path(history)) if history else []
        taxonomies = [] if exact_tags else self._taxonomies()
        if taggings is None and not self._service.has_run:
            raise InputError(
                f"Name a file of user,item,tag rows with --taggings; {self._store.path} holds no run."
            )
        if taggings is not None:
            table, untagged = tags.read_viewing(Path(taggings), user)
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
            if not described.index.isin(viewer.taggings["item"].unique()).any():
                raise InputError(f"{descriptions} describes none of the tagged items; their ids must agree.")
            return [(described, viewer.taggings)]
        service = self._service
        films = (
            [(tags.film_descriptions(service.corpus), service.dataset.taggings)] if service.has_run else []
        )
        return [*films, (tags.named_items(viewer.taggings), viewer.taggings)]
