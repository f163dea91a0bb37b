"""The popularity prior of the tag-cloud models, with an estimate for films that few people have rated."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from cinetaxa.columns import is_in
from cinetaxa.features import Corpus, scale_rows, sparse_matrix
from cinetaxa.tags.clouds import era_clouds
from cinetaxa.tags.vocabulary import genres_of

_RIDGE = 3.0


def popularity_prior(corpus: Corpus, likes: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """Each film's popularity, above 0 and at most 1, given how many users liked and rated it.

    An unrated film gets the likes that a ridge regression expects of its genres, year and director, and
    this estimate fades as ratings come in. It reads no attributes: sources say most about famous films,
    so their number would give a film's fame away in a test, and say nothing of a film that is truly new.
    """
    from scipy.sparse.linalg import lsqr  # slow to load, and not needed to score with a stored model

    prior, rated = 1.0 + likes, raters > 0
    if rated.any():
        items = corpus.dataset.items
        genres = genres_of(items)
        codes, names = pd.factorize(genres)
        kinds = sparse_matrix(genres.index.to_numpy(), codes, (len(items), len(names)))
        features = hstack([kinds, era_clouds(items), _directors(corpus)], format="csr")
        roots = np.sqrt(likes[rated], dtype=np.float64)
        effects = lsqr(features[rated], roots - roots.mean(), damp=_RIDGE**0.5)[0]
        prior = prior + (features @ effects + roots.mean()).clip(min=0) ** 2 / (1 + raters)
    return prior / prior.max()


def _directors(corpus: Corpus) -> csr_array:
    """Films × directors, each row summing to 1 or empty.

    Only the source that names directors for the most films is read, or being in a second would count.
    """
    items = pd.Index(corpus.dataset.items["item"])
    found = [csr_array((len(items), 0))]
    for _, graph in sorted(corpus.graphs.items()):
        credits = graph.people[(graph.people["role"] == "director") & is_in(graph.people["item"], items)]
        codes, people = pd.factorize(credits["person"])
        found.append(sparse_matrix(items.get_indexer(credits["item"]), codes, (len(items), len(people))))
    widest = max(found, key=lambda matrix: np.count_nonzero(np.diff(matrix.indptr)))
    return scale_rows(widest, 1 / widest.sum(axis=1).clip(min=1))
