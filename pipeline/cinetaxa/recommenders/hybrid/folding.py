"""Folding newer ratings, users and films into a fitted hybrid model, without training."""

from dataclasses import fields

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from cinetaxa.features import Corpus
from cinetaxa.recommenders.base import Arrays
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.hybrid.item_features import (
    FeatureEncoder,
    NamedColumns,
    concept_members,
    fingerprints,
    raw_features,
)
from cinetaxa.recommenders.hybrid.settings import HybridSettings
from cinetaxa.recommenders.hybrid.terms import log_popularity, normalise, tail_embeddings, weighted_likes
from cinetaxa.recommenders.ids import CatalogueChange


def fold_in(arrays: Arrays, settings: HybridSettings, corpus: Corpus, change: CatalogueChange) -> Arrays:
    """The model's arrays for a newer corpus.

    Popularity is counted again. New films become tail items. They, and films that are described anew, get
    their factors from the fitted regression. Users need nothing, since they are scored from their histories.
    """
    head_kept, head_items = change.survivors(arrays["head_items"])
    folded = {
        name: arrays[name][change.earlier]
        for name in ("item_factors", "predicted_factors", "predicted_popularity", "fingerprints")
    }
    folded |= {name: arrays[name][head_kept] for name in ("output_embeddings", "biases")}
    folded |= {"head_items": head_items, "input_embeddings": arrays["input_embeddings"][:, change.earlier]}

    present, new = fingerprints(corpus), change.earlier < 0
    described = np.flatnonzero(new | (present != folded["fingerprints"]))
    concepts, rows = arrays["concepts"], change.earlier.copy()
    if len(described):
        raw, years = raw_features(corpus, settings, described), corpus.dataset.items["year"].iloc[described]
        rows[described] = concepts.shape[0] + np.arange(len(described))
        concepts = vstack([concepts, concept_members(raw, arrays["concept_keys"])[1]], format="csr")
        factors, folded["predicted_popularity"][described] = _predict(arrays, raw, years)
        folded["predicted_factors"][described] = factors
        tail = ~np.isin(described, head_items)
        known = arrays["head_items"]
        folded["input_embeddings"][:, described[tail]] = tail_embeddings(
            factors[tail], arrays["predicted_factors"][known], arrays["input_embeddings"][:, known]
        )
        typical = np.median(np.linalg.norm(arrays["item_factors"], axis=1))
        folded["item_factors"][new] = typical * folded["predicted_factors"][new]

    likes = weighted_likes(Histories.of(corpus.dataset), corpus.dataset.scale)
    popularity = log_popularity(likes, folded["predicted_popularity"], head_items)
    return {**arrays, **folded, "popularity": popularity, "fingerprints": present, "concepts": concepts[rows]}


def _predict(arrays: Arrays, raw: dict[str, NamedColumns], years: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Some films' predicted factors and predicted popularity, from their features."""
    encoder = FeatureEncoder(**{field.name: arrays[field.name] for field in fields(FeatureEncoder)})
    inputs = encoder.encode(raw, years)
    coefficients = arrays["coefficients"]
    estimates = inputs.astype(np.float32) @ coefficients[:-1] + coefficients[-1]
    floor, slope, offset = arrays["popularity_link"]
    return normalise(estimates[:, :-1]), slope * np.log(np.maximum(estimates[:, -1], floor)) + offset
