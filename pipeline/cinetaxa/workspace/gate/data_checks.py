"""The gate's checks on the data: chooses what a new dataset is compared with."""

from cinetaxa.workspace.gate.data_losses import data_losses, is_other_data
from cinetaxa.workspace.gate.results import DATA, GateResult, LossLimit, count_losses, since
from cinetaxa.workspace.store.state import DATA_COUNTS, Deployment
from cinetaxa.workspace.store.store import Store


def check_data(store: Store, new: Deployment) -> list[GateResult]:
    """Compare the data with what is in service and, for an update, also with its baseline."""
    if (current := store.state.current) is None:
        return []
    results = _losses(store, current, new)
    if new.command == "update" and (baseline := store.state.baseline_of(current)).id != current.id:
        results += since(baseline, _losses(store, baseline, new))
    if current.inputs.get("tags") and not new.inputs.get("tags"):  # they were left out on purpose
        results = [result for result in results if result.check != "taggings"]
    return results


def _losses(store: Store, old: Deployment, new: Deployment) -> list[GateResult]:
    old, new = old.as_read(), new.as_read()  # what a filter leaves out is no loss
    limit = LossLimit(DATA, "max_data_loss", new.inputs["max_data_loss"])
    updating, place = new.command == "update", old.inputs.get("data")
    moved = not place or store.relocated(place, old.inputs["workspace"]) != new.inputs["data"]
    before = None if old.data["content"] == new.data["content"] else store.dataset_if_stored(old.dataset)
    if before is None:  # it is the same, or only its counts are left, which cannot tell other data apart
        limits = dict.fromkeys(DATA_COUNTS, limit)
        return count_losses(old.data, new.data, limits) if updating or not moved else []
    after = store.dataset(new.dataset)
    results = data_losses(before, after, limit, extending=updating)
    if updating or all(result.passed for result in results):
        return results
    return [] if is_other_data(before, after, moved=moved) else results
