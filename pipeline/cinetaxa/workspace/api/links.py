"""The calls behind `cinetaxa links`."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa import datasets, linking, taxonomy
from cinetaxa.errors import CinetaxaError, InputError
from cinetaxa.tables import TABLE_FORMATS, file_format, write_table
from cinetaxa.text import counted
from cinetaxa.workspace.history import History
from cinetaxa.workspace.locations import SourceLocations, as_locations
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import Stages
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.datasets import Dataset
    from cinetaxa.linking import Audit, Linking, Override
    from cinetaxa.taxonomy import Recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Links:
    """`Workspace.links`: review the links, override them, and audit other people's.

    `to` names a source. The default is that of the last `link` or `run`, whichever was later.
    """

    _store: Store
    _service: Service
    _stages: Stages
    _history: History

    @property
    def overrides_file(self) -> Path:
        """The file that `merge`, `set`, `never` and `unset` edit. It need not exist."""
        return self._store.overrides

    def review(
        self,
        to: str | None = None,
        *,
        below: float = 0.95,
        n: int | None = None,
        output: str | PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """The first `n` of the missing links and those with a confidence `below`, most rated films first.

        `output` is a file to write them to as well: a workbook (`.xlsx`) or any other table.
        """
        name, dataset, links = self._latest(to, ratings=True)
        rows = linking.review(links, dataset.ratings, below=below, source=name)
        if output:
            self._write_review(rows.iloc[:n], Path(output), dataset.items)
        log.info(
            f"{name}: {len(rows):,} of {len(dataset.items):,} films to review, "
            f"with {rows['ratings'].sum():,} of {len(dataset.ratings):,} ratings. Under `decision`, write "
            "yes, no, never, a rival's number or a page's address; then run `cinetaxa links merge FILE`."
        )
        return rows.iloc[:n]

    def merge(self, file: str | PathLike[str], *, force: bool = False) -> int:
        """Add the decisions of a filled-in review, or other overrides, to the workspace's. Returns how many.

        Nothing is added if a row is faulty or, without `force`, names a page that its source lacks.
        """
        if not Path(file).is_file():
            raise InputError(f"{file}: no such file.")
        items = self._latest(None, ratings=False)[1].items
        overrides = self._read(Path(file), items)
        if not overrides:
            raise InputError(f"{file} holds no decisions. Fill in its column `decision`, and save it.")
        known = set(items["item"])
        faults = {
            line: f"the catalogue has no item {each.item!r}."
            for line, each in overrides.items()
            if each.item not in known
        }
        if not force and (faults := faults or self._missing_pages(overrides)):
            raise InputError.at(file, min(faults), f"{faults[min(faults)]} Correct it, or use --force.")
        linking.set_overrides(self.overrides_file, overrides.values(), *self._last_recipes().values())
        log.info(
            f"Added {counted(len(overrides), 'decision')} to {self.overrides_file}, "
            "for the next `run`, `link` or `update` to apply."
        )
        return len(overrides)

    def set(
        self, film: str | int, iri: str, *, to: str | None = None, note: str = "", force: bool = False
    ) -> None:
        """Always link a film, named by id or title, to this page. `force` accepts one that is missing."""
        if not force and (faults := self._missing_pages({0: linking.Override("", "link", iri, to or "")})):
            raise InputError(f"{faults[0]} Check the address, or use --force to keep it for a later source.")
        self._override(film, "link", iri, to, note)

    def never(self, film: str | int, iri: str = "", *, to: str | None = None, note: str = "") -> None:
        """Never link a film to this page or, without `iri`, to any."""
        self._override(film, "never", iri, to, note)

    def unset(self, film: str | int, *, to: str | None = None) -> None:
        """Remove a film's overrides."""
        self._override(film, "unset", "", to, "")

    def audit(
        self,
        mapping: str | PathLike[str],
        *,
        data: str | Path | None = None,
        to: str | Path | None = None,
        source: SourceLocations = None,
        offline: bool = False,
        refresh: bool = False,
    ) -> Audit:
        """Check someone else's mapping file. The catalogue and the source default to the last run's."""
        access = self._store.access(offline=offline, refresh=refresh)
        to = to or taxonomy.default_recipe()
        recipe = self._last_recipes().get(str(to)) or taxonomy.load_recipe(to)
        locations = as_locations(source)
        if not locations and self._service.has_run:
            locations = list(self._history.last_project().sources.get(recipe.name, ()))
        asked = RecipeSource(recipe, locations, access)
        asked.check()
        asked.preload.start()
        items = self._service.dataset.items if self._service.has_run and not data else None
        if data:
            downloads, offline = self._store.downloads, access.offline
            items = datasets.load_dataset(data, downloads=downloads, offline=offline, ratings=False).items
        with asked.open() as opened:
            audit = linking.audit(Path(mapping), recipe, opened, items)
        if audit.other_edition:
            log.warning("So many ids name other films that the mapping must be for another edition.")
        log.info(", ".join(f"{kind}: {count:,}" for kind, count in audit.counts.items()) or "No findings.")
        return audit

    def _override(self, film: str | int, action: str, iri: str, to: str | None, note: str) -> None:
        items = self._latest(to, ratings=False)[1].items
        titles = items.set_index("item")["title"]
        item = str(film) if str(film) in titles.index else datasets.find_item(items, str(film))
        override = linking.Override(item, action, iri, to or "", titles[item], note)
        linking.set_overrides(self.overrides_file, [override], *self._last_recipes().values())
        log.info(
            f"Updated {self.overrides_file} for {titles[item]!r}. The next `run` or `update` applies it."
        )

    def _read(self, file: Path, items: pd.DataFrame) -> dict[int, Override]:
        films = zip(items["item"], items["title"], strict=True)
        return linking.overrides_by_item(file, films, *self._last_recipes().values())

    def _write_review(self, rows: pd.DataFrame, output: Path, items: pd.DataFrame) -> None:
        """Write a review, but not over one whose decisions would be lost."""
        form = file_format(output, (*TABLE_FORMATS, "xlsx"))
        if output.is_file() and linking.has_decisions(output):
            kept = self._read(self.overrides_file, items) if output.resolve() != self.overrides_file else {}
            if not {*self._read(output, items).values()} <= {*kept.values()}:
                raise InputError(
                    f"{output} holds decisions. Keep them with `cinetaxa links merge`, or name another file."
                )
        write = linking.write_workbook if form == "xlsx" else write_table
        write(rows, output)

    def _missing_pages(self, overrides: Mapping[int, Override]) -> dict[int, str]:
        """By line, why a page to link to is not a film's in the source that was last linked to."""
        recipes, state = self._last_recipes(), self._store.state
        rules = linking.IriRules(*recipes.values())
        wanted = {line: rules.canonical(o.iri) for line, o in overrides.items() if o.action == "link"}
        faults: dict[int, str] = {}
        for name in dict.fromkeys([*state.links, *state.graphs]):
            # A recipe that extends a bundled one has that one's pages.
            namespace = recipes[name].link.namespace if name in recipes else None
            owner = rules.source_of(namespace) if namespace else name.lower()
            iris = {
                line: iri
                for line, iri in wanted.items()
                if overrides[line].source.lower() == name.lower()
                or (not overrides[line].source and rules.source_of(iri) == owner)
            }
            if not iris:
                continue
            try:
                asked = self._last_source(name, recipes)
                asked.check()
                with asked.open() as opened:
                    missing = linking.missing_pages(iris.values(), asked.recipe, opened)
            except CinetaxaError as error:
                log.warning(f"{name} could not be asked, so the next link will check the page. {error}")
            else:
                faults |= {line: missing[iri] for line, iri in iris.items() if iri in missing}
        return faults

    def _last_source(self, name: str, recipes: Mapping[str, Recipe]) -> RecipeSource:
        """The source of the latest links by this name."""
        store, offline = self._store, False
        if (keys := store.state.links.get(name)) and "sources" in keys:
            locations = keys["sources"].splitlines()
        elif keys:  # linked by a version that recorded the source only as it was typed
            origin = store.artefact(f"links-{name}", keys["links"]).metadata["origin"]
            locations = origin["source"]["locations"]
        else:
            project = self._history.last_project()
            locations, offline = list(project.sources.get(name, ())), project.offline
        recipe = recipes.get(name) or taxonomy.load_recipe(name)
        return RecipeSource(recipe, locations, store.access(offline=offline))

    def _last_recipes(self) -> dict[str, Recipe]:
        """The user's own recipes of the last `run` and `link` by name, if their files are still there."""
        files = [*self._history.last_project().recipes] if self._service.has_run else []
        files += [keys.get("recipe", "") for keys in self._store.state.links.values()]
        return {recipe.name: recipe for recipe in map(taxonomy.load_recipe, filter(os.path.isfile, files))}

    def _latest(self, name: str | None, *, ratings: bool) -> tuple[str, Dataset, Linking]:
        """A source's name, a dataset and its links, from the last `link` or `run`, whichever was later."""
        store, served = self._store, self._store.state.graphs
        names = [*reversed(list(store.state.links)), *served]
        if name not in names and (name or not names):
            raise InputError(
                f"{store.path} holds no links{f' to {name}' if name else ''}. "
                "Make them with `cinetaxa link` or `cinetaxa run`."
            )
        name = name or names[0]
        if not (keys := store.state.links.get(name)):
            return name, self._service.dataset, self._service.linking(name)
        stored = store.artefact("datasets", keys["dataset"])
        if ratings and keys["data"]:
            # `link` skips the ratings. They are read now, unless the data has moved or changed.
            with suppress(CinetaxaError):
                rated = self._stages.dataset(keys["data"], None, offline=True)
                stored = rated if rated.metadata["catalogue"] == stored.metadata["catalogue"] else stored
        links = store.artefact(f"links-{name}", keys["links"])
        return name, datasets.Dataset.open(stored.folder), linking.Linking.open(links.folder)
