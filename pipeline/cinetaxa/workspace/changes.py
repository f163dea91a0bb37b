"""The changes between two snapshots: to concepts, to films, and to users' recommendations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from cinetaxa.curation import CURATED
from cinetaxa.taxonomy import Taxonomy, diff
from cinetaxa.text import counted, markdown, one_line
from cinetaxa.workspace.gate.results import DATA
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import DATA_COUNTS

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.curation import Edit
    from cinetaxa.recommenders import Recommender

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Changes:
    """A comparison of two snapshots of one taxonomy. Concepts are given as `iri` and `label`.

    Attributes:
        old: The earlier snapshot's id.
        new: The later one's.
        added: Concepts, each with its `parents`.
        removed: The same, as they were.
        moved: Concepts, each with its `old` and `new` parents.
        relabelled: `iri`, `old` and `new`.
        films: Those whose link, direct attributes or ancestors changed; None for a bare `extract`.
        users: The `model`, the `total` of users, how many top tens `changed` in their films, and how many
            more were only `reordered`; None when it was not measured.
        unchanged_at: The time of a later refresh that changed nothing, if there was one.
        also_changed: The other sources whose taxonomy the same refresh changed.
        data: The `old` and `new` counts of `films`, `users`, `ratings` and `taggings`, and the checks that
            the data `failed`; None if it did not change.
    """

    name: str
    old: str
    new: str
    added: Sequence[Record] = ()
    removed: Sequence[Record] = ()
    moved: Sequence[Record] = ()
    relabelled: Sequence[Record] = ()
    films: Sequence[Record] | None = None
    users: Record | None = None
    unchanged_at: str | None = None
    data: Record | None = None
    also_changed: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def headline(self) -> list[str]:
        """The counts, in a few sentences."""
        kinds = ("added", "removed", "moved", "relabelled")
        lines = _data_lines(self.data) if self.data else []
        if self.name == DATA:
            return lines or ["The data did not change."]
        if self.unchanged_at:
            what = (
                f"nothing in {self.name}" if self.also_changed else "no taxonomy" if self.data else "nothing"
            )
            lines.append(
                f"The latest refresh, at {self.unchanged_at}, changed {what}. This is an earlier change."
            )
        lines.append("Concepts: " + ", ".join(f"{len(getattr(self, kind)):,} {kind}" for kind in kinds) + ".")
        if self.films is not None:
            lines.append(f"Attributes or links changed for {counted(len(self.films), 'film')}.")
        if users := self.users:
            lines.append(
                f"The top ten of {users['model']} holds other films for {users['changed']:,} of "
                f"{counted(users['total'], 'user')}, and has another order for {users['reordered']:,} more."
            )
        return lines + [
            f"The refresh also changed {name}; see `cinetaxa taxonomy diff {name}`."
            for name in self.also_changed
        ]

    def sections(self, limit: int = 0) -> Iterator[tuple[str, list[str]]]:
        """A heading and its lines for each kind of change, at most `limit` lines unless that is 0."""
        for heading, records, line in (
            ("Added", self.added, lambda c: f"{c['label']}, under {_names(c['parents'])}"),
            ("Removed", self.removed, lambda c: f"{c['label']}, from {_names(c['parents'])}"),
            ("Moved", self.moved, lambda c: f"{c['label']}: {_names(c['old'])} → {_names(c['new'])}"),
            ("Relabelled", self.relabelled, lambda c: f"{c['old']} → {c['new']}"),
            ("Films", self.films or (), _film_line),
        ):
            lines = [one_line(line(record)) for record in records[: limit or None]]
            if len(lines) < len(records):
                lines.append(f"… and {len(records) - len(lines):,} more")
            if lines:
                yield f"{heading} ({len(records):,})", lines

    def to_text(self, limit: int = 0) -> str:
        lines = [f"{self.name}: {self.old} → {self.new}", *self.headline]
        for heading, entries in self.sections(limit):
            lines += ["", heading, *(f"  {entry}" for entry in entries)]
        return "\n".join(lines) + "\n"

    def to_markdown(self, limit: int = 0) -> str:
        lines = [
            f"# {markdown(self.name)}: `{self.old}` → `{self.new}`",
            "",
            *(f"- {h}" for h in self.headline),
        ]
        for heading, entries in self.sections(limit):
            lines += ["", f"## {heading}", "", *(f"- {markdown(entry)}" for entry in entries)]
        return "\n".join(lines) + "\n"


def _data_lines(data: Record) -> list[str]:
    known = {kind: data[kind] for kind in DATA_COUNTS if None not in data[kind].values()}
    counts = ", ".join(f"{count['old']:,} → {count['new']:,} {kind}" for kind, count in known.items())
    lines = [f"Data ({data['command']} at {data['time']}, {data['outcome']}): {counts or 'changed'}."]
    return lines + [f"Failed a gate: {reason}." for reason in data["failed"]]


def _names(concepts: Sequence[Record], most: int = 4) -> str:
    more = f" and {len(concepts) - most} more" if len(concepts) > most else ""
    return "; ".join(concept["label"] for concept in concepts[:most]) + more or "no parent"


def _film_line(film: Record) -> str:
    parts = [f"{word} {_names(film[word])}" for word in ("gained", "lost") if film[word]]
    if film["old_link"] != film["new_link"]:
        parts.insert(0, f"link {film['old_link'] or 'none'} → {film['new_link'] or 'none'}")
    return f"{film['title']}: {', '.join(parts) or 'other ancestors'}"


def _concepts(taxonomy: Taxonomy, iris: Sequence[str]) -> list[Record]:
    return [{"iri": iri, "label": taxonomy.label(iri)} for iri in iris]


def _placed(taxonomy: Taxonomy, iris: Sequence[str]) -> list[Record]:
    return [
        {**c, "parents": _concepts(taxonomy, taxonomy.parents[c["iri"]])} for c in _concepts(taxonomy, iris)
    ]


class _Described(NamedTuple):
    """A taxonomy with its films: their links, direct attributes and titles."""

    taxonomy: Taxonomy
    links: Mapping[str, str]
    attributes: pd.DataFrame
    catalogue: pd.DataFrame


def _described(snapshot: Snapshot, edits: Sequence[Edit]) -> _Described | None:
    """What a snapshot says of films; None for that of a bare `extract`."""
    if snapshot.manifest["name"] == CURATED:
        curated = snapshot.curated.edited(edits)
        return _Described(curated.taxonomy, {}, curated.attributes, curated.catalogue[["item", "title"]])
    if "films" not in snapshot.counts:
        return None
    return _Described(snapshot.taxonomy, snapshot.iris, *map(snapshot.table, ["attributes", "catalogue"]))


def _film_changes(old: _Described, new: _Described, moved: Sequence[str]) -> list[Record]:
    links = [old.links, new.links]
    direct: list[dict[str, set[str]]] = [{}, {}]
    for by_film, snapshot in zip(direct, (old, new), strict=True):
        for item, concept in snapshot.attributes.to_numpy().tolist():
            by_film.setdefault(item, set()).add(concept)
    # Ancestors can differ only below a concept that moved.
    suspects = new.taxonomy.at_or_below(moved)
    carried = suspects & set().union(*direct[0].values()) & set().union(*direct[1].values())
    shifted = {c for c in carried if old.taxonomy.ancestors(c) != new.taxonomy.ancestors(c)}

    titles = {item: title for s in (old, new) for item, title in s.catalogue.to_numpy().tolist()}
    films: list[Record] = []
    for item, title in sorted(titles.items(), key=lambda film: film[::-1]):
        before, after = (by_film.get(item, set()) for by_film in direct)
        if before != after or after & shifted or links[0].get(item) != links[1].get(item):
            films.append(
                {
                    "item": item,
                    "title": title,
                    "old_link": links[0].get(item),
                    "new_link": links[1].get(item),
                    "gained": _concepts(new.taxonomy, sorted(after - before)),
                    "lost": _concepts(old.taxonomy, sorted(before - after)),
                    "other_ancestors": _concepts(new.taxonomy, sorted(before & after & shifted)),
                }
            )
    return films


def compare(old: Snapshot, new: Snapshot, edits: Sequence[Edit] = ()) -> Changes:
    """The changes to concepts and, for snapshots from `run`, to films. `edits` are those of `curated`."""
    first, second = _described(old, edits), _described(new, edits)
    before, after = (first or old).taxonomy, (second or new).taxonomy
    found = diff(before, after)
    return Changes(
        after.name,
        old.id,
        new.id,
        _placed(after, found.added),
        _placed(before, found.removed),
        [
            {"iri": c, "label": after.label(c), "old": _concepts(before, was), "new": _concepts(after, now)}
            for c, was, now in found.moved
        ],
        [{"iri": concept, "old": was, "new": now} for concept, was, now in found.relabelled],
        _film_changes(first, second, [move.concept for move in found.moved]) if first and second else None,
    )


def compare_top_tens(old: Recommender[Any], new: Recommender[Any]) -> Record:
    """How many users get other films, or another order, from two models fitted on one dataset."""
    import numpy as np

    n = min(10, old.histories.n_items)
    before, after = (model.top(model.histories, n)[0] for model in (old, new))
    changed = int((np.sort(before) != np.sort(after)).any(axis=1).sum())
    reordered = int((before != after).any(axis=1).sum()) - changed
    return {"model": new.name, "total": len(before), "changed": changed, "reordered": reordered}
