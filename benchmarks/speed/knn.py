"""`taxonomy-knn` on ML-1M with DBpedia and the paper's settings.

Our side does everything: weights, profiles, Pearson, the top 120, and ten films for every user. similaripy
and NumPy are handed finished profiles and stop at the top 120. No side's imports or reading of
ratings are timed, and the best repeat counts, so numba's first compilation is not either.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.speed.harness import Call, Command, Peer, Row, own_python
from cinetaxa.features import attribute_weights
from cinetaxa.recommenders import Histories, fit, model_settings
from cinetaxa.recommenders.profiles import decay_factors, profiles
from cinetaxa.workspace import Workspace

NEIGHBOURS = 120


def _ours(workspace: Path) -> Callable[[], object]:
    # A corpus opened afresh has none of the ancestors that the last repeat found.
    return lambda: fit("taxonomy-knn", Workspace(workspace).corpus, preset="paper").recommend()


def _profiles(workspace: Path) -> csr_array:
    corpus, paper = Workspace(workspace).corpus, model_settings("taxonomy-knn", {"preset": "paper"})
    weights = attribute_weights(corpus, hierarchy_influence=paper.hierarchy_influence).weights
    histories = Histories.of(corpus.dataset)
    found = profiles(
        histories,
        decay_factors(histories, corpus.dataset.scale.liked_above, weights, paper.time_decay),
        weights,
    )
    # Weights whose products are denormal in float32 would slow the peers down.
    found.data = np.maximum(found.data, 1e-15).astype(np.float32)
    found.sort_indices()
    return found


def _similaripy(workspace: Path) -> Callable[[], object]:
    import similaripy

    matrix = _profiles(workspace)
    return lambda: similaripy.cosine(matrix, k=NEIGHBOURS, verbose=False)


def _numpy(workspace: Path) -> Callable[[], object]:
    matrix = _profiles(workspace).toarray()

    def work() -> np.ndarray:
        held = (matrix != 0).astype(np.float32)
        means = matrix.sum(axis=1, keepdims=True) / np.maximum(held.sum(axis=1, keepdims=True), 1)
        centred = (matrix - means) * held
        lengths = np.sqrt(np.square(centred) @ held.T)
        correlations = (centred @ centred.T) / np.maximum(lengths * lengths.T, 1e-30)
        np.fill_diagonal(correlations, -np.inf)
        return np.argpartition(correlations, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]

    return work


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    workspace = scratch / "workspace"
    Workspace(workspace).run(data / "ml-1m", dbpedia=data / "dbpedia", model="popular")
    python = own_python(scratch / "lenskit", "lenskit>=2025", "torch==2.13.0")
    lenskit = [python, Path(__file__).parents[1] / "peers" / "lenskit_user_knn.py", data / "ml-1m"]
    yield Row(
        "`taxonomy-knn` on ML-1M with DBpedia, top ten for all users",
        Call(_ours, [workspace]),
        [
            Peer("similaripy's cosine top 120", Call(_similaripy, [workspace]), 3),
            Peer("dense NumPy Pearson", Call(_numpy, [workspace]), 2),
            Peer("LensKit's user-kNN", Command(lenskit, repeats=1, self_timed=True), 40),
        ],
    )
