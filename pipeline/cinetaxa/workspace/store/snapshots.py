"""Immutable snapshots, named after their content: a taxonomy and, from `run`, the films' facts."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from cinetaxa import features, linking, taxonomy
from cinetaxa.errors import InputError
from cinetaxa.files import PARTIAL, atomic_folder
from cinetaxa.storage import RecordFormat, digest, digest_file
from cinetaxa.text import now

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.features import FilmGraph
    from cinetaxa.linking import Linking
    from cinetaxa.taxonomy import Taxonomy

_MANIFEST = "manifest.json"
_FORMAT = RecordFormat(1, "Run again to remake the snapshot.")
_COLUMNS = {
    "catalogue": ["item", "title"],
    "attributes": ["item", "concept"],
    "people": ["item", "role", "person"],
    "abstracts": ["item", "text"],
}


@dataclass(frozen=True)
class Snapshot:
    """One snapshot's folder. Its parts are read on first use, and checked against the manifest."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @cached_property
    def manifest(self) -> Mapping[str, Any]:
        """Source, time, query hashes, counts and completeness, as of the first time it was made."""
        with _FORMAT.read(self.folder / _MANIFEST) as record:
            return record

    @cached_property
    def damaged(self) -> list[str]:
        """The files that are missing or no longer have the manifest's hash."""
        if not (self.folder / _MANIFEST).is_file():
            return [_MANIFEST]
        files = {name: self.folder / name for name in self.manifest["files"]}
        return [
            name
            for name, file in files.items()
            if not file.is_file() or digest_file(file) != self.manifest["files"][name]
        ]

    def checked(self) -> Path:
        """The folder, once it is known to be whole."""
        if self.damaged:
            raise InputError(
                f"{self.folder / self.damaged[0]} is missing or was changed. Run again to remake the "
                "snapshot, or go back with `cinetaxa taxonomy rollback`."
            )
        return self.folder

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return taxonomy.Taxonomy.open(self.checked())

    @cached_property
    def linking(self) -> Linking:
        return linking.Linking.open(self.checked() / "links")

    def table(self, name: str) -> pd.DataFrame:
        """One of the tables about films: `catalogue`, `attributes`, `people` or `abstracts`."""
        import pandas as pd

        rows = json.loads((self.checked() / f"{name}.json").read_bytes())
        columns = {column: [row[at] for row in rows] for at, column in enumerate(_COLUMNS[name])}
        return pd.DataFrame(columns, dtype="str")

    def films_among(self, items: pd.DataFrame) -> pd.Series:
        """The ids that name the same film here and in `items`. Editions reuse ids for other films."""
        return self.table("catalogue").merge(items[_COLUMNS["catalogue"]])["item"]

    def describes(self, items: pd.DataFrame) -> bool:
        """Whether the snapshot was made for exactly these films."""
        return len(self.films_among(items)) == len(items) == self.manifest["counts"]["films"]

    def film_counts(self) -> dict[str, int] | None:
        """The number of films at or below each concept; None for a snapshot from `extract`."""
        if "films" not in self.manifest["counts"]:
            return None
        attributes = self.table("attributes")
        return taxonomy.film_counts(
            self.taxonomy, zip(attributes["item"], attributes["concept"], strict=True)
        )

    def graph(self, items: pd.DataFrame) -> FilmGraph:
        """The facts about those of `items` that were in the catalogue when this was made."""
        films = self.films_among(items)
        tables = [self.linking.links, *map(self.table, ("attributes", "people", "abstracts"))]
        if len(films) < self.manifest["counts"]["films"]:
            tables = [table[table["item"].isin(films)].reset_index(drop=True) for table in tables]
        return features.FilmGraph(self.taxonomy, *tables)


def _write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    rows = sorted(zip(*(table[column].tolist() for column in _COLUMNS[name]), strict=True))
    lines = ",\n".join(map(json.JSONEncoder(ensure_ascii=False).encode, rows))
    (folder / f"{name}.json").write_bytes(f"[\n{lines}\n]\n".encode())


def _counts(hierarchy: Taxonomy) -> dict[str, int]:
    return {
        "concepts": len(hierarchy.parents),
        "edges": hierarchy.edge_count,
        "height": hierarchy.height,
        "cut_edges": len(hierarchy.cut),
        "inferred_edges": len(hierarchy.inferred),
    }


def _film_counts(graph: FilmGraph, items: pd.DataFrame) -> dict[str, int]:
    hierarchy = graph.taxonomy
    direct = set(graph.attributes["concept"])
    return {
        "films": len(items),
        "linked_films": len(graph.links),
        "direct_attributes": len(direct),
        "indirect_attributes": len(hierarchy.parents.keys() - direct),
        "orphans": sum(not hierarchy.parents[concept] for concept in direct - set(hierarchy.roots)),
    }


@dataclass(frozen=True)
class Snapshots:
    """The snapshots of one workspace. Only the holder of its lock adds to them."""

    root: Path

    def __getitem__(self, snapshot_id: str) -> Snapshot:
        return Snapshot(self.root / snapshot_id)

    def add(
        self,
        hierarchy: Taxonomy,
        origin: Mapping[str, Any],
        films: tuple[pd.DataFrame, FilmGraph, Linking] | None = None,
    ) -> Snapshot:
        """Store a taxonomy, with the catalogue, its facts and its links if there are any."""
        self.root.mkdir(parents=True, exist_ok=True)
        for abandoned in self.root.glob(f"{PARTIAL}*"):
            shutil.rmtree(abandoned)
        with TemporaryDirectory(prefix=PARTIAL, dir=self.root) as name:
            draft = Path(name)
            hierarchy.save(draft)
            counts = _counts(hierarchy)
            if films:
                items, graph, links = films
                (draft / "links").mkdir()
                links.save(draft / "links")
                _write_table(draft, "catalogue", items)
                for table in ("attributes", "people", "abstracts"):
                    _write_table(draft, table, getattr(graph, table))
                counts |= _film_counts(graph, items)
            paths = sorted(filter(Path.is_file, draft.rglob("*")))
            files = {path.relative_to(draft).as_posix(): digest_file(path) for path in paths}
            snapshot_id = digest(files)[:16]
            if self[snapshot_id].damaged:
                manifest = {"id": snapshot_id, "name": hierarchy.name, "time": now(), **origin}
                manifest |= {"complete": not hierarchy.stopped, "stopped": hierarchy.stopped}
                _FORMAT.write(draft / _MANIFEST, manifest | {"counts": counts, "files": files})
                shutil.rmtree(self.root / snapshot_id, ignore_errors=True)
                with atomic_folder(self.root / snapshot_id) as final:
                    for part in draft.iterdir():
                        part.rename(final / part.name)
        return self[snapshot_id]
