"""Immutable snapshots, named after their content: a source's taxonomy with the films' facts, or `curated`."""

from __future__ import annotations

import json
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from cinetaxa import curation, linking, rdf, taxonomy
from cinetaxa.columns import is_in
from cinetaxa.curation import CURATED
from cinetaxa.errors import InputError
from cinetaxa.files import PARTIAL, atomic_folder, naming
from cinetaxa.storage import RecordFormat, digest, digest_file
from cinetaxa.text import now

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.curation import Curated
    from cinetaxa.linking import FilmGraph, Linking
    from cinetaxa.taxonomy import Taxonomy

_MANIFEST = "manifest.json"
_FORMAT = RecordFormat(2, "Run again to remake the snapshot.")
_COLUMNS = {
    "catalogue": ["item", "title"],
    "attributes": ["item", "concept"],
    "people": ["item", "role", "person", "label"],
    "abstracts": ["item", "text", "kind"],
    "facts": ["item", "relation", "value", "label"],
}
FACT_TABLES = ("attributes", "people", "abstracts", "facts")
"""The tables of a `FilmGraph` that hold what the source says about the linked films."""


@dataclass(frozen=True)
class Snapshot:
    """One snapshot's folder. Its parts are read on first use, and checked against the manifest."""

    folder: Path
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False, compare=False)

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
        try:
            hashes = self.manifest["files"]
        except (InputError, KeyError):
            return [_MANIFEST]
        if digest(hashes)[:16] != self.id:
            return [_MANIFEST]
        files = {name: self.folder / name for name in hashes}
        return [
            name for name, file in files.items() if not file.is_file() or digest_file(file) != hashes[name]
        ]

    @property
    def counts(self) -> Mapping[str, int]:
        """The numbers of concepts, edges and so on. Only a snapshot from `run` counts `films`."""
        return self.manifest["counts"]

    def checked(self) -> Path:
        """The folder, once it is known to be whole."""
        if not self.folder.is_dir():
            raise InputError(
                f"Snapshot {self.id} is no longer stored. If it is in service, run again to remake it."
            )
        if self.damaged:
            _ = self.manifest  # it names its own fault, such as a later format
            raise InputError(
                f"{self.folder / self.damaged[0]} is missing or was changed. Run again to remake the "
                "snapshot, or go back with `cinetaxa taxonomy rollback`."
            )
        return self.folder

    @cached_property
    def taxonomy(self) -> Taxonomy:
        folder = self.checked()
        return self.curated.taxonomy if self.manifest["name"] == CURATED else taxonomy.Taxonomy.open(folder)

    @cached_property
    def curated(self) -> Curated:
        """For a snapshot of `curated`: that taxonomy with its films and mappings, before the user's edits."""
        return curation.Curated.open(self.checked())

    @cached_property
    def linking(self) -> Linking:
        return linking.Linking.open(self.checked() / "links")

    @cached_property
    def iris(self) -> Mapping[str, str]:
        """Each linked film's IRI."""
        links = self.linking.links
        return dict(zip(links["item"].tolist(), links["iri"].tolist(), strict=True))

    @property
    def is_overridden(self) -> bool:
        """Whether one of the user's overrides set or barred a link."""
        links, unlinked = self.linking.links, self.linking.unlinked
        return bool(
            (links["evidence"] == "override").any() or (unlinked["reason"] == linking.NEVER_LINK).any()
        )

    def table(self, name: str) -> pd.DataFrame:
        """One of the tables about films: `catalogue`, `attributes`, `people`, `abstracts` or `facts`."""
        import pandas as pd

        if name not in self._tables:
            file = self.checked() / f"{name}.json"
            stored = (
                json.loads(file.read_bytes())
                if file.name in self.manifest["files"] or name != "facts"
                else []
            )
            columns = stored if isinstance(stored, dict) else _columns_of_format_1(name, stored)
            self._tables[name] = pd.DataFrame(columns, dtype="str")
        return self._tables[name].copy(deep=False)

    def facts(self, films: Collection[str]) -> dict[str, set[tuple[str, str]]]:
        """The (film, value) pairs of each kind of fact about these films. An abstract's text is left out."""
        attributes, people, abstracts, facts = (
            table[is_in(table["item"], films)] for table in map(self.table, FACT_TABLES)
        )
        texts = abstracts.assign(text="")
        kinds = {"attributes": (attributes, "concept"), "descriptions": (texts, "text")}
        kinds["abstracts"] = texts[texts["kind"] == "abstract"], "text"
        kinds |= {f"{role} credits": (rows, "person") for role, rows in people.groupby("role")}
        kinds |= {f"{relation} facts": (rows, "value") for relation, rows in facts.groupby("relation")}
        return {
            kind: set(zip(rows["item"].tolist(), rows[column].tolist(), strict=True))
            for kind, (rows, column) in kinds.items()
        }

    def films_among(self, items: pd.DataFrame) -> pd.Series:
        """The ids that name the same film here and in `items`. Editions reuse ids for other films."""
        return self.table("catalogue").merge(items[_COLUMNS["catalogue"]])["item"]

    def describes(self, items: pd.DataFrame) -> bool:
        """Whether the snapshot was made for exactly these films."""
        return len(self.films_among(items)) == len(items) == self.counts["films"]

    def film_counts(self) -> dict[str, int] | None:
        """The number of films at or below each concept; None for a snapshot from `extract`."""
        if "films" not in self.counts:
            return None
        attributes = self.table("attributes")
        pairs = zip(attributes["item"].tolist(), attributes["concept"].tolist(), strict=True)
        return taxonomy.film_counts(self.taxonomy, pairs)

    def graph(self, items: pd.DataFrame) -> FilmGraph:
        """The facts about those of `items` that were in the catalogue when this was made."""
        films = self.films_among(items)
        tables = [self.linking.links, *map(self.table, FACT_TABLES)]
        if len(films) < self.counts["films"]:
            tables = [table[is_in(table["item"], films)].reset_index(drop=True) for table in tables]
            return linking.FilmGraph(self.taxonomy.pruned(tables[1]["concept"].tolist()), *tables)
        return linking.FilmGraph(self.taxonomy, *tables)


def _columns_of_format_1(name: str, rows: list[list[str]]) -> dict[str, list[str]]:
    """Format 1 stored rows, and had no facts, no labels of people and no kinds of abstract."""
    if name in ("people", "abstracts"):
        rows = [[*row, rdf.name_of(row[2]) if name == "people" else "abstract"] for row in rows]
    return {column: [row[at] for row in rows] for at, column in enumerate(_COLUMNS[name])}


def _write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    rows = table.sort_values(_COLUMNS[name])
    columns = {column: rows[column].tolist() for column in _COLUMNS[name]}
    (folder / f"{name}.json").write_bytes(json.dumps(columns, ensure_ascii=False).encode())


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
    direct = set(graph.attributes["concept"].unique().tolist())
    return {
        "films": len(items),
        "linked_films": len(graph.links),
        "direct_attributes": len(direct),
        "indirect_attributes": len(hierarchy.parents.keys() - direct),
        "orphans": len(hierarchy.orphans),
    }


def _films_with(graph: FilmGraph) -> dict[str, int]:
    """For each kind of fact, the number of linked films that have one."""
    counts = {"attribute": graph.attributes["item"].nunique()}
    for table, kind in (graph.abstracts, "kind"), (graph.people, "role"), (graph.facts, "relation"):
        counts |= table.groupby(kind)["item"].nunique().to_dict()
    return counts


@dataclass(frozen=True)
class Snapshots:
    """The snapshots of one workspace. Only the holder of its lock adds to them."""

    root: Path
    _opened: dict[str, Snapshot] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __getitem__(self, snapshot_id: str) -> Snapshot:
        return self._opened.setdefault(snapshot_id, Snapshot(self.root / snapshot_id))

    def add(
        self,
        hierarchy: Taxonomy,
        origin: Mapping[str, Any],
        films: tuple[pd.DataFrame, FilmGraph, Linking] | None = None,
    ) -> Snapshot:
        """Store a taxonomy, with the catalogue, its facts and its links if there are any."""
        manifest = {
            "name": hierarchy.name,
            **origin,
            "complete": not hierarchy.stopped,
            "stopped": hierarchy.stopped,
        }
        counts = _counts(hierarchy)
        with self._draft() as draft:
            hierarchy.save(draft)
            if films:
                items, graph, links = films
                (draft / "links").mkdir()
                links.save(draft / "links")
                _write_table(draft, "catalogue", items)
                for table in FACT_TABLES:
                    _write_table(draft, table, getattr(graph, table))
                counts |= _film_counts(graph, items)
                manifest["films_with"] = _films_with(graph)
            return self._keep(draft, manifest | {"counts": counts})

    def add_curated(self, curated: Curated) -> Snapshot:
        """Store the curated taxonomy, which must be without edits."""
        counts = _counts(curated.taxonomy) | {"facets": len(curated.taxonomy.roots)}
        counts["genres"] = sum(facet == "genre" for facet in curated.facets.values())
        with self._draft() as draft:
            curated.save(draft)
            return self._keep(draft, {"name": CURATED, "complete": True, "stopped": "", "counts": counts})

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        self.root.mkdir(parents=True, exist_ok=True)
        for abandoned in self.root.glob(f"{PARTIAL}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with naming(self.root), TemporaryDirectory(prefix=PARTIAL, dir=self.root) as name:
            yield Path(name)

    def _keep(self, draft: Path, manifest: Mapping[str, Any]) -> Snapshot:
        """Move a draft under the hash of its files, unless that snapshot is there and whole."""
        paths = sorted(filter(Path.is_file, draft.rglob("*")))
        files = {path.relative_to(draft).as_posix(): digest_file(path) for path in paths}
        snapshot_id = digest(files)[:16]
        if self[snapshot_id].damaged:
            _FORMAT.write(draft / _MANIFEST, {"id": snapshot_id, "time": now(), **manifest, "files": files})
            shutil.rmtree(self.root / snapshot_id, ignore_errors=True)
            with atomic_folder(self.root / snapshot_id) as final:
                for part in draft.iterdir():
                    part.rename(final / part.name)
            del self._opened[snapshot_id]
        return self[snapshot_id]
