"""A model's arrays on disk: plain `.npy` files that open memory-mapped, and a JSON index."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file, to_json, write_text

FORMAT = 1
_INDEX = "model.json"
_PARTS = "data", "indices", "indptr"


def save_arrays(folder: Path, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write the arrays. The index goes last, so a folder without one is known to be unfinished."""
    (folder / _INDEX).unlink(missing_ok=True)
    shapes: dict[str, list[int] | None] = {}
    for number, (name, array) in enumerate(arrays.items()):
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
    write_text(folder / _INDEX, to_json({"format": FORMAT, **header, "arrays": shapes}))


def open_arrays(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header and the arrays that `save_arrays` wrote."""

    def load(stem: str) -> np.ndarray:
        # Copy-on-write, since SciPy may sort a matrix's indices in place.
        return np.asarray(np.load(folder / f"{stem}.npy", mmap_mode="c", allow_pickle=False))

    try:
        header = json.loads((folder / _INDEX).read_bytes())
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']}, not {FORMAT}")
        return header, {
            name: load(str(number))
            if shape is None
            else csr_array(tuple(load(f"{number}-{part}") for part in _PARTS), shape=tuple(shape))
            for number, (name, shape) in enumerate(header["arrays"].items())
        }
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} holds no usable model ({error}). Delete it and fit again.") from None
