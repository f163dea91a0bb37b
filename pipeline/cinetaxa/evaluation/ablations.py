"""Ablation study: how much a model gains from attributes and from their hierarchy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cinetaxa.errors import InputError
from cinetaxa.evaluation.comparison import run_experiment
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.metrics import OF_RATINGS, checked_metrics
from cinetaxa.evaluation.model_specs import ModelChoice
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.variants import GraphVariant, graph_names
from cinetaxa.features import Corpus

MAX_SHUFFLES = 100


def ablation(
    corpus: Corpus,
    model: Any = "taxonomy-knn",
    *,
    taxonomies: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    shuffles: int = 3,
    metrics: str | Sequence[str] = (),
    cache: str | Path | None = None,
    dask: str | None = None,
    **options: Any,
) -> Evaluation:
    """Compare one model on the real hierarchy with no attributes, flat ones and shuffled hierarchies.

    Args:
        taxonomies: The graphs that the model sees; all by default.
        shuffles: How many shuffled hierarchies to try.
        metrics: Those that tables show. Rating errors are measured only if they are among them.
        options: As in `EvaluationConfig`.
        cache, dask: As in `sweep`.
    """
    metrics = checked_metrics(metrics)
    config = EvaluationConfig.parse({"rmse": not set(metrics).isdisjoint(OF_RATINGS), **options}, "ablation")
    if not 1 <= shuffles <= MAX_SHUFFLES:
        raise InputError(f"Ask for 1 to {MAX_SHUFFLES} shuffles, not {shuffles}.")
    kept = graph_names(corpus, taxonomies)
    if all(corpus.graphs[name].attributes.empty for name in kept):
        raise InputError("No film has attributes, so there is nothing to take away. Link the films first.")
    variants = {
        "no attributes": GraphVariant("none", kept),
        "flat": GraphVariant("flat", kept),
        "hierarchy": GraphVariant("hierarchy", kept),
        **{f"shuffled {seed + 1}": GraphVariant("shuffled", kept, seed) for seed in range(shuffles)},
    }
    spec = ModelChoice.parse(model).spec(settings or {})
    specs = {label: replace(spec, label=label, variant=variant) for label, variant in variants.items()}
    compared = list(specs.values())
    experiment = run_experiment(corpus, compared, config, cache=cache, dask=dask)
    result = experiment.evaluation(compared, baseline=specs["hierarchy"]).featuring(metrics)
    subject = f"{spec.label} with {' and '.join(kept)}"
    return replace(result, about={**result.about, "subject": subject})
