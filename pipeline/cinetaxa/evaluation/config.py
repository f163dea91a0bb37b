"""The options of an evaluation: protocol, list length, relevance and folds."""

from typing import Self

from pydantic import Field, model_validator

from cinetaxa.datasets import Scale
from cinetaxa.evaluation.splits import FOLDS, USER_FOLDED, check_protocol
from cinetaxa.settings import Settings

_RANKINGS = {"cold-items": ("cold",), "user-folds": ("held-out", "all")}


class EvaluationConfig(Settings):
    """The evaluation options that all models of one comparison share.

    Attributes:
        validation: Measure on the split inside the training data, and leave the test ratings unread.
        n: The length of each list.
        folds: How many folds of the users to run: by default five of `user-folds` and one of `newcomers`.
        ranked: Only this one of the protocol's `rankings`.
        relevant: The least rating that makes a film relevant; by default from the scale.
        rmse: Also measure rating errors, for the models that predict ratings.
        seed: The seed of the bootstrap. Splits are not random.
    """

    protocol: str = "temporal"
    validation: bool = False
    n: int = Field(10, ge=1, le=1_000_000)
    folds: int | None = Field(None, ge=1, le=FOLDS)
    ranked: str | None = None
    relevant: float | None = None
    rmse: bool = True
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _fits_the_protocol(self) -> Self:
        check_protocol(self.protocol)
        if self.folds not in (None, 1) and self.protocol not in USER_FOLDED:
            raise ValueError(f"{self.protocol} is one split; only user-folds and newcomers have folds")
        if self.ranked not in (None, *(rankings := _RANKINGS.get(self.protocol, ("all",)))):
            raise ValueError(f"{self.protocol} ranks {' or '.join(rankings)}, not {self.ranked}")
        return self

    @property
    def fold_numbers(self) -> range:
        """The folds to run."""
        return range(self.folds or (FOLDS if self.protocol == "user-folds" else 1))

    @property
    def rankings(self) -> tuple[str, ...]:
        """Which films are ranked for a user: `all` unseen ones, the `cold` ones, or their `held-out` ones."""
        return (self.ranked,) if self.ranked else _RANKINGS.get(self.protocol, ("all",))

    def relevant_from(self, scale: Scale) -> float:
        """The lowest rating that makes a film relevant: the user's choice, or else the scale's."""
        return scale.relevant_from if self.relevant is None else self.relevant
