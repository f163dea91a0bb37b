"""The data from which the report is rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cinetaxa.evaluation import Evaluation
from cinetaxa.features import Corpus
from cinetaxa.linking import Linking
from cinetaxa.recommenders import Recommender


@dataclass(frozen=True)
class LastChange:
    """The latest change to one taxonomy, whether or not it entered service.

    Attributes:
        reasons: The checks of the gate that it failed.
        headline: Its counts, in a few sentences.
        records: Under `added`, `removed`, `moved`, `relabelled` and `films`, the records of a diff.
    """

    name: str
    time: str
    outcome: str
    reasons: Sequence[str]
    headline: Sequence[str]
    records: Mapping[str, Sequence[Mapping[str, Any]]]


@dataclass(frozen=True, eq=False)
class ReportContents:
    """The data that a report shows. `snapshots` and `linkings` are keyed by the source's name.

    Attributes:
        snapshots: Each snapshot's id, counts, source and licence.
        corpus_key: A hash of the corpus, which shows whether an evaluation is stale.
        evaluations: The latest evaluation of each protocol.
        model: The model of the sample lists; None if the data has no ratings.
        served: The `model` in service with all of its `settings`; None if there is none.
        since: When the data entered service.
        note: A line about the data, such as that it is simulated.
    """

    corpus: Corpus
    corpus_key: str
    snapshots: Mapping[str, Mapping[str, Any]]
    linkings: Mapping[str, Linking]
    changes: Sequence[LastChange]
    evaluations: Mapping[str, Evaluation]
    model: Recommender[Any] | None
    served: Mapping[str, Any] | None
    since: str
    note: str
