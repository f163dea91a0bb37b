"""Scoring: the logarithm of the chance that a film is the user's next favourite."""

from dataclasses import fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cinetaxa.features import Corpus
from cinetaxa.recommenders.base import Arrays, Recommender
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import restricted
from cinetaxa.recommenders.hybrid.content import unit
from cinetaxa.recommenders.hybrid.settings import HybridSettings
from cinetaxa.recommenders.hybrid.terms import TERMS, Terms
from cinetaxa.recommenders.hybrid.views import VIEWS


class Hybrid(Recommender[HybridSettings]):
    """Core films are scored by all the terms; the others, unrated ones too, by taste and popularity."""

    name = "hybrid"
    settings_class = HybridSettings

    @classmethod
    def learn(cls, corpus: Corpus, settings: HybridSettings) -> Arrays:
        from cinetaxa.recommenders.hybrid.fitting import learn

        return learn(corpus, settings)

    @cached_property
    def terms(self) -> Terms:
        """The learned parts."""
        return Terms(**{field.name: self.arrays[field.name] for field in fields(Terms)})

    @cached_property
    def weights(self) -> dict[str, float]:
        """The weight that validation gave to each term of a core film's score."""
        return dict(zip(TERMS, self.arrays["weights"].tolist(), strict=True))

    def score(self, histories: Histories) -> NDArray[np.float32]:
        terms, core = self.terms, self.terms.core
        readings = terms.readings(histories, self.dataset.scale)
        profiles = {name: self.weights[name] * reading.profiles for name, reading in readings.items()}
        logits = sum(profiles[name] for name in VIEWS) @ terms.targets.T
        logits += profiles["taste"] @ terms.appeal[core].T
        logits += sum(self.weights[name] * prior for name, prior in terms.priors().items())

        scores = (self.arrays["taste_weight"] * readings["taste"].profiles) @ terms.appeal.T
        scores += terms.popularity
        # Both formulas can score the core, and they are on one scale once each gives it the same total.
        share = np.log(np.exp(terms.popularity[core]).sum())
        scores -= _log_totals(scores[:, core]) - share
        unseen, seen = logits.copy(), restricted(histories, core)
        unseen[seen.rows, seen.items] = logits.min(initial=0) - 50
        scores[:, core] = logits - (_log_totals(unseen) - share)
        return scores

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        terms = self.terms
        readings = terms.readings(history, self.dataset.scale)
        added = self.arrays["taste_weight"] * readings["taste"].by_entry(history, terms.appeal[items])
        inside = np.isin(items, terms.core)
        columns = terms.core.searchsorted(items[inside])
        added[inside] = sum(
            self.weights[name] * reading.by_entry(history, terms.core_targets(name)[columns])
            for name, reading in readings.items()
        )
        return added

    def likeness(self, item: int) -> NDArray[np.float32]:
        """The mean of two cosines: between the films' audiences, and between those their facts suggest."""
        traits, appeal = unit(self.terms.traits), self.terms.appeal
        return (traits @ traits[item] + appeal @ appeal[item]) / 2


def _log_totals(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row's log-sum-exp, as a column. `logits` is overwritten."""
    peaks = logits.max(axis=1, keepdims=True)
    logits -= peaks
    return peaks + np.log(np.exp(logits, out=logits).sum(axis=1, keepdims=True))
