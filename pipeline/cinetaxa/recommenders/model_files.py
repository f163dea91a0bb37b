"""A model's arrays on disk: plain `.npy` files that open memory-mapped, and a JSON index."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file
from cinetaxa.storage import RecordFormat

_INDEX = "model.json"
_PARTS = "data", "indices", "indptr"
_RENAMED_SINCE_FORMAT_1 = {
    "appeal": "predicted_factors",
    "core": "head_items",
    "frequent": "dense_columns",
    "head": "dense",
    "owners": "pairs",
    "sources": "input_embeddings",
    "tail": "sparse",
    "targets": "output_embeddings",
    "traits": "item_factors",
}


def _from_format_1(index: dict[str, Any]) -> dict[str, Any]:
    """Format 2 differs from format 1 in the names of some arrays alone."""
    arrays = {_RENAMED_SINCE_FORMAT_1.get(name, name): shape for name, shape in dict(index["arrays"]).items()}
    return index | {"arrays": arrays}


_FORMAT = RecordFormat(2, "Delete the model's folder and fit it again.", migrations={1: _from_format_1})


class SavedModel(NamedTuple):
    """What a model's folder holds. `sizes` counts the users, films and ratings that it was fitted on."""

    name: str
    settings: Mapping[str, Any]
    sizes: list[int]
    arrays: Mapping[str, Any]


def write_model(folder: Path, model: SavedModel) -> None:
    """Write a model's files. The index goes last, so a folder without one is known to be unfinished."""
    (folder / _INDEX).unlink(missing_ok=True)
    shapes: dict[str, list[int] | None] = {}
    for number, (name, array) in enumerate(model.arrays.items()):
        if issparse(array):
            matrix = array.tocsr()
            shapes[name] = [int(size) for size in matrix.shape]
            parts = {f"{number}-{part}": getattr(matrix, part) for part in _PARTS}
        else:
            shapes[name] = None
            parts = {str(number): array}
        for stem, values in parts.items():
            with atomic_file(folder / f"{stem}.npy") as partial:
                np.save(partial, values, allow_pickle=False)
    index = {"model": model.name, "settings": model.settings, "dataset": model.sizes, "arrays": shapes}
    _FORMAT.write(folder / _INDEX, index)


def read_model(folder: Path) -> SavedModel:
    """Read what this or an earlier release wrote, with the arrays memory-mapped."""
    with _FORMAT.read(folder / _INDEX) as index:
        arrays = {
            name: _read_array(folder, number, shape)
            for number, (name, shape) in enumerate(dict(index["arrays"]).items())
        }
        return SavedModel(index["model"], dict(index["settings"]), index["dataset"], arrays)


def _read_array(folder: Path, number: int, shape: list[int] | None) -> np.ndarray | csr_array:
    """A dense array, or a sparse one if the index gives its shape."""
    if shape is None:
        return _map_file(folder / f"{number}.npy")
    return csr_array(tuple(_map_file(folder / f"{number}-{part}.npy") for part in _PARTS), shape=tuple(shape))


def _map_file(path: Path) -> np.ndarray:
    try:
        # Copy-on-write, since SciPy may sort a matrix's indices in place.
        return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
    except (EOFError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). {_FORMAT.remedy}") from None
