"""What a model gains from attributes, from a hierarchy, and from that hierarchy's meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cinetaxa.errors import InputError
from cinetaxa.evaluation.comparison import measure
from cinetaxa.evaluation.entrants import ModelSpec
from cinetaxa.evaluation.plan import Plan
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.variants import Variant
from cinetaxa.features import Corpus

MAX_SHUFFLES = 100


def ablation(
    corpus: Corpus,
    model: str = "taxonomy-knn",
    *,
    taxonomies: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    shuffles: int = 3,
    cache: str | Path | None = None,
    dask: str | None = None,
    **terms: Any,
) -> Evaluation:
    """One model with no attributes, flat ones, the hierarchy and shuffled ones, tested against the hierarchy.

    Args:
        taxonomies: The graphs that the model sees; all by default.
        shuffles: How many shuffled hierarchies to try.
        terms: As in `Plan`. `cache` and `dask` are as in `sweep`.
    """
    plan = Plan.parse({"rmse": False, **terms}, "ablation")
    if not 1 <= shuffles <= MAX_SHUFFLES:
        raise InputError(f"Ask for 1 to {MAX_SHUFFLES} shuffles, not {shuffles}.")
    kept = tuple(Variant(taxonomies=tuple(taxonomies) if taxonomies else None).names(corpus))
    if all(corpus.graphs[name].attributes.empty for name in kept):
        raise InputError("No film has attributes, so there is nothing to take away. Link the films first.")
    variants = {
        "no attributes": Variant("none", kept),
        "flat": Variant("flat", kept),
        "hierarchy": Variant("hierarchy", kept),
        **{f"shuffled {seed + 1}": Variant("shuffled", kept, seed) for seed in range(shuffles)},
    }
    entrants = [
        ModelSpec.of(model, settings or {}, label=label, variant=variant)
        for label, variant in variants.items()
    ]
    result = measure(corpus, entrants, plan, cache=cache, dask=dask).evaluation(entrants, entrants[2])
    subject = f"{ModelSpec.of(model, settings or {}).label} with {' and '.join(kept)}"
    return replace(result, about={**result.about, "subject": subject})
