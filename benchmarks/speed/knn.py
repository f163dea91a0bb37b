"""`item-knn`, `ease` and `taxonomy-knn` on ML-1M: the fit, and ten films for every user.

Our side starts from a stored workspace, and LensKit's from its loaded dataset. similaripy and NumPy are
handed finished profiles and stop at the top 120. No side's imports are timed, and the best of our repeats
counts, so numba's first compilation is not either. LensKit needs `python3.13` on the path.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.speed.harness import Call, Command, Peer, Row, own_python
from cinetaxa.features import Corpus, attribute_weights
from cinetaxa.recommenders import Histories, fit, model_settings
from cinetaxa.recommenders.profiles import decay_factors, floored, profiles
from cinetaxa.workspace import Workspace

NEIGHBOURS = 120
SIMILAR_FILMS = 60
REGULARISATION = 500


def _from_ratings(workspace: Path, model: str, settings: dict[str, object]) -> Callable[[], object]:
    return lambda: fit(model, Corpus(Workspace(workspace).dataset), **settings).recommend()


def _taxonomy_knn(workspace: Path) -> Callable[[], object]:
    # A corpus opened afresh has none of the ancestors that the last repeat found.
    return lambda: fit("taxonomy-knn", Workspace(workspace).corpus, preset="paper").recommend()


def _profiles(workspace: Path) -> csr_array:
    corpus, paper = Workspace(workspace).corpus, model_settings("taxonomy-knn", {"preset": "paper"})
    weights = attribute_weights(corpus, hierarchy_influence=paper.hierarchy_influence).weights
    histories = Histories.of(corpus.dataset)
    found = profiles(
        histories,
        decay_factors(histories, corpus.dataset.scale.liked_above, weights, paper.time_decay),
        floored(weights),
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
    python = own_python(scratch / "lenskit-2026.4", "lenskit==2026.4.0", interpreter="python3.13")
    script = Path(__file__).parents[1] / "peers" / "lenskit_lists.py"

    def lenskit(name: str, target: float, scorer: str, **settings: int) -> Peer:
        command = [python, script, data / "ml-1m", scorer, *(f"{key}={n}" for key, n in settings.items())]
        return Peer(f"LensKit 2026.4's {name}", Command(command, repeats=1, self_timed=True), target)

    yield Row(
        "`item-knn` on ML-1M, top ten for all users",
        Call(_from_ratings, [workspace, "item-knn", {"neighbours": SIMILAR_FILMS}]),
        [
            lenskit("item-kNN", 30, "ItemKNNScorer", max_nbrs=SIMILAR_FILMS),
            # By default LensKit keeps all similarities. Keeping only the nearest, as we do, is faster.
            lenskit("item-kNN, pruned", 30, "ItemKNNScorer", max_nbrs=SIMILAR_FILMS, save_nbrs=SIMILAR_FILMS),
        ],
    )
    yield Row(
        "`ease` with fixed settings on ML-1M, top ten for all users",
        Call(_from_ratings, [workspace, "ease", {"feedback": "rated", "regularisation": REGULARISATION}]),
        [lenskit("EASE", 10, "EASEScorer", regularization=REGULARISATION)],
    )
    yield Row(
        "`taxonomy-knn` on ML-1M with DBpedia, top ten for all users",
        Call(_taxonomy_knn, [workspace]),
        [
            Peer("similaripy's cosine top 120", Call(_similaripy, [workspace]), 3),
            Peer("dense NumPy Pearson", Call(_numpy, [workspace]), 2),
            lenskit("user-kNN", 40, "UserKNNScorer", max_nbrs=NEIGHBOURS),
        ],
    )
