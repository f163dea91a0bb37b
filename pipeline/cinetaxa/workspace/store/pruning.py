"""Deleting old snapshots and data. The history keeps its record of them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cinetaxa.errors import InputError
from cinetaxa.storage import evict
from cinetaxa.text import counted
from cinetaxa.workspace.store.state import State
from cinetaxa.workspace.store.store import STATE, Store


@dataclass(frozen=True)
class Pruning:
    """The ids of the snapshots and datasets that `prune` deleted or, in a dry run, would delete."""

    snapshots: list[str]
    datasets: list[str]
    dry_run: bool

    def to_dict(self) -> dict[str, Any]:
        return {"exit_code": 0, **asdict(self)}

    def __str__(self) -> str:
        what = f"{counted(len(self.snapshots), 'snapshot')} and {counted(len(self.datasets), 'dataset')}"
        return f"{'Would delete' if self.dry_run else 'Deleted'} {what}."


def prune(store: Store, keep: int, *, dry_run: bool) -> Pruning:
    """Delete what is needed neither by the last `keep` deployments and extracts, nor by a rollback's hold."""
    if keep < 1:
        raise InputError("Keep at least 1, which is what is in service.")
    if not (store.path / STATE).is_file():
        raise InputError(f"{store.path} holds no workspace to prune.")
    with store.locked():
        snapshots = _unneeded(store.snapshots.root, _snapshots_in_use(store.state, keep), dry_run)
        datasets = _unneeded(store.artefacts.root / "datasets", store.state.artefacts_in_use(keep), dry_run)
    return Pruning(snapshots, datasets, dry_run)


def _snapshots_in_use(state: State, keep: int) -> set[str]:
    kept = {key for deployment in state.latest(keep) for key in deployment.snapshot_ids}
    kept |= {key for hold in state.holds for key in (hold.restored, hold.withdrawn)}
    latest = {(event.name, event.command): event for event in state.history if event.command != "update"}
    for (name, command), event in latest.items():
        promoted = dict.fromkeys(each.snapshot for each in reversed(state.promotions(name, command)))
        kept.update(list(promoted)[:keep])
        if event.outcome == "rejected":  # it may be under review
            kept.add(event.snapshot)
    return kept


def _unneeded(folder: Path, needed: set[str], dry_run: bool) -> list[str]:
    before = {entry.name for entry in folder.glob("[0-9a-f]*")} - needed
    if dry_run or not before:
        return sorted(before)
    evict(folder, 0, pinned=needed)
    return sorted(name for name in before if not (folder / name).exists())
