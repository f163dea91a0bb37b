"""The hybrid model, whose score is the log probability that a film is the user's next favourite."""

from dataclasses import fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cinetaxa.features import Corpus
from cinetaxa.recommenders.base import Arrays, Recommender
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import restrict_items
from cinetaxa.recommenders.hybrid.decay import DECAYED_PROFILES
from cinetaxa.recommenders.hybrid.settings import HybridSettings
from cinetaxa.recommenders.hybrid.terms import TERMS, HybridParameters, normalise
from cinetaxa.recommenders.hybrid.themes import Themes, themed_rows
from cinetaxa.recommenders.ids import CatalogueChange


class Hybrid(Recommender[HybridSettings]):
    """The default model: sequential collaborative filtering blended with content-based regression.

    Head items, the most rated films, are scored by all the terms. Tail items, unrated ones included, are
    scored by taste and popularity. Newcomers and short histories also lean on their films' concepts.
    """

    name = "hybrid"
    settings_class = HybridSettings

    @classmethod
    def learn(cls, corpus: Corpus, settings: HybridSettings) -> Arrays:
        # Fitting needs SciPy's solvers and optimisers, which are slow to load; scoring does not.
        from cinetaxa.recommenders.hybrid.fitting import learn

        return learn(corpus, settings)

    def fold_in(self, corpus: Corpus) -> Self:
        """Keep the embeddings, the regressions and the blend, and place new films by their features."""
        from cinetaxa.recommenders.hybrid.folding import fold_in  # scoring needs no features

        change = CatalogueChange.between(self.dataset, corpus.dataset)
        # The regressions fit one set of sources. The first release stored neither them nor its sources.
        sources = self.arrays["graph_names"].tolist() if "graph_names" in self.arrays else None
        kept, _ = change.survivors(self.parameters.head_items)
        if sources != sorted(corpus.graphs) or not kept.any() or not len(corpus.dataset.ratings):
            return super().fold_in(corpus)
        return type(self)(corpus.dataset, self.settings, fold_in(self.arrays, self.settings, corpus, change))

    @cached_property
    def parameters(self) -> HybridParameters:
        """The learned parameters."""
        return HybridParameters(**{field.name: self.arrays[field.name] for field in fields(HybridParameters)})

    @cached_property
    def weights(self) -> dict[str, float]:
        """The weight that validation gave to each term of a head item's score."""
        return dict(zip(TERMS, self.arrays["weights"].tolist(), strict=True))

    @cached_property
    def _themes(self) -> Themes | None:
        """The terms for newcomers and short histories, which a model of the first release lacks."""
        if "concepts" not in self.arrays:
            return None
        counts = self.histories.film_counts()
        return Themes(self.arrays["concepts"], counts, self.dataset.scale)

    @cached_property
    def _unit_factors(self) -> NDArray[np.float32]:
        return normalise(self.parameters.item_factors)

    def score(self, histories: Histories) -> NDArray[np.float32]:
        parameters, head_items = self.parameters, self.parameters.head_items
        linear_terms = parameters.linear_terms(histories, self.dataset.scale)
        profiles = {name: self.weights[name] * term.profiles for name, term in linear_terms.items()}
        logits = sum(profiles[name] for name in DECAYED_PROFILES) @ parameters.output_embeddings.T
        logits += profiles["taste"] @ parameters.predicted_factors[head_items].T
        logits += sum(self.weights[name] * term for name, term in parameters.item_terms().items())

        tastes = self.arrays["taste_weight"] * linear_terms["taste"].profiles
        scores = tastes @ parameters.predicted_factors.T
        scores += parameters.popularity
        # Both formulas can score the head items, and are on one scale once each gives them the same total.
        share = np.log(np.exp(parameters.popularity[head_items]).sum())
        scores -= _log_sum_exp(scores[:, head_items]) - share
        unseen, seen = logits.copy(), restrict_items(histories, head_items)
        unseen[seen.rows, seen.items] = logits.min(initial=0) - 50
        scores[:, head_items] = logits - (_log_sum_exp(unseen) - share)

        if len(themed := themed_rows(histories)) and self._themes:
            some = histories.take(themed)
            leaning = scores[themed] + self._themes.scores(some, parameters.popularity)
            unseen = leaning.copy()
            unseen[some.rows, some.items] = leaning.min() - 50
            scores[themed] = leaning - (_log_sum_exp(unseen[:, head_items]) - share)
        return scores

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        parameters = self.parameters
        linear_terms = parameters.linear_terms(history, self.dataset.scale)
        taste = linear_terms["taste"].contributions(history, parameters.predicted_factors[items])
        added = self.arrays["taste_weight"] * taste
        inside = np.isin(items, parameters.head_items)
        columns = parameters.head_items.searchsorted(items[inside])
        added[inside] = sum(
            self.weights[name] * term.contributions(history, parameters.head_vectors(name)[columns])
            for name, term in linear_terms.items()
        )
        if len(themed_rows(history)) and self._themes:
            added += self._themes.contributions(history, items)
        return added

    def item_similarities(self, item: int) -> NDArray[np.float32]:
        """The mean of the cosines between films' item factors, their predicted factors and their concepts."""
        cosines = [each @ each[item] for each in (self._unit_factors, self.parameters.predicted_factors)]
        if self._themes:
            cosines.append(self._themes.cosines(item))
        return np.mean(cosines, axis=0)


def _log_sum_exp(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row's log-sum-exp, as a column. `logits` is overwritten."""
    peaks = logits.max(axis=1, keepdims=True)
    logits -= peaks
    return peaks + np.log(np.exp(logits, out=logits).sum(axis=1, keepdims=True))
