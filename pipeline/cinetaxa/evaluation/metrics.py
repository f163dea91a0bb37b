"""Metrics of ranked lists and predicted ratings.

`lists` is always users × n catalogue positions, best first, padded with -1.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.errors import InputError
from cinetaxa.recommenders import Histories, ndcg

Values = NDArray[np.float64]

OF_RATINGS = ("rmse", "predicted")
METRICS = ("precision", "recall", "f1", "ndcg", "map", "coverage", "novelty", "diversity", *OF_RATINGS)


def check_metric(metric: str) -> None:
    """Refuse a name that is not in `METRICS`, before any work is done."""
    if metric not in METRICS:
        raise InputError(f"There is no metric {metric!r}. Choose from {', '.join(METRICS)}.")


def checked_metrics(metrics: str | Iterable[str]) -> list[str]:
    """One metric's name, or several, as a list. An unknown one is refused."""
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    for name in names:
        check_metric(name)
    return names


def metric_name(metric: str, n: int) -> str:
    """A metric's name as papers print it, such as nDCG@10."""
    name = {"ndcg": "nDCG", "map": "MAP", "f1": "F1", "rmse": "RMSE"}.get(metric, metric)
    return name if metric in OF_RATINGS else f"{name}@{n}"


def accuracy(lists: np.ndarray, relevant: csr_array, n: int) -> dict[str, Values]:
    """Each user's precision, recall, F1, nDCG and MAP at `n`, as trec_eval defines them.

    `relevant` is users × films.

    Precision is over `n` even for a shorter list. Recall, MAP and nDCG's ideal list count all of the
    user's relevant films. A user who has none gets NaN.
    """
    hits = lists >= 0
    if hits.any():
        hits[lists >= 0] = relevant[hits.nonzero()[0], lists[hits]]
    found, wanted = hits.sum(axis=1), relevant.sum(axis=1)
    total = np.where(wanted > 0, wanted, np.nan)
    ranks = np.arange(1, lists.shape[1] + 1)
    return {
        "precision": np.where(wanted > 0, found / n, np.nan),
        "recall": found / total,
        "f1": 2 * found / (n + total),
        "ndcg": ndcg(hits, wanted),
        "map": (hits * hits.cumsum(axis=1) / ranks).sum(axis=1) / total,
    }


def self_information(raters: np.ndarray, users: int) -> Values:
    """Each film's self-information in bits, with add-one smoothing so that unrated films are finite."""
    return np.log2((users + 1) / (raters + 1))


def novelty(lists: np.ndarray, information: Values) -> Values:
    """The mean self-information of each list's films."""
    recommended = lists >= 0
    return _ratio((information[lists] * recommended).sum(axis=1), recommended.sum(axis=1))


def diversity(lists: np.ndarray, vectors: csr_array) -> Values:
    """The mean cosine distance between a list's films, over those that have attributes.

    `vectors` have unit length, so the sum of all pairs' cosines follows from the length of their sum.
    """
    described = (lists >= 0) & (np.diff(vectors.indptr) > 0)[lists]
    counts = described.sum(axis=1)
    chosen = csr_array(
        (np.ones(counts.sum()), lists[described], np.append(0, counts.cumsum())),
        shape=(len(lists), vectors.shape[0]),
    )
    sums = chosen @ vectors
    sums.data **= 2  # `power` would first sort each row, which takes longer than the product
    cosines = sums.sum(axis=1) - counts
    return (1 - _ratio(cosines, counts * (counts - 1))).clip(0, 1)


def rating_errors(held_out: Histories, predictions: np.ndarray, fallback: np.ndarray) -> dict[str, Values]:
    """Each user's `rmse`, and the share of their ratings that the model `predicted`.

    Where a prediction is NaN the user's `fallback` stands in, or a model would gain by keeping silent.
    """
    rows, counts = held_out.rows, np.diff(held_out.indptr)
    made = ~np.isnan(predictions)
    errors = np.where(made, predictions, fallback[rows]).astype(np.float64) - held_out.ratings
    return {
        "rmse": np.sqrt(_ratio(np.bincount(rows, errors**2, len(held_out)), counts)),
        "predicted": _ratio(np.bincount(rows, made, len(held_out)), counts),
    }


def _ratio(sums: np.ndarray, counts: np.ndarray) -> Values:
    return sums / np.where(counts > 0, counts, np.nan)
