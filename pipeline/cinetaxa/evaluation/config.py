"""The options of an evaluation: protocol, cut-offs, relevance, folds, seeds and groups."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from cinetaxa.datasets import Scale
from cinetaxa.evaluation.groups import FILM_GROUPS
from cinetaxa.evaluation.splits import FOLDS, USER_FOLDED, check_protocol
from cinetaxa.settings import Settings

_RANKINGS = {"cold-items": ("cold",), "user-folds": ("held-out", "all")}


def _distinct(values: Any) -> tuple[Any, ...]:
    several = hasattr(values, "__iter__") and not isinstance(values, str)
    return tuple(dict.fromkeys(values)) if several else (values,)


class View(NamedTuple):
    """One way to measure a model: a ranking, cut off at `n`, and the one group of `films` that counts."""

    ranking: str
    n: int
    films: str | None = None


class EvaluationConfig(Settings):
    """The evaluation options that all models of one comparison share.

    Attributes:
        validation: Measure on the split inside the training data, and leave the test ratings unread.
        n: The length of each list, or several cut-offs.
        folds: How many folds of the users to run: by default five of `user-folds` and one of `newcomers`.
        ranked: Only this one of the protocol's `rankings`.
        relevant: The least rating that makes a film relevant; by default from the scale.
        rmse: Also measure rating errors, for the models that predict ratings.
        by: Also give results by the users' `activity`, the films' `popularity`, or both.
        keep_lists: Keep each model's lists in the result.
        seeds: Repeat with this many seeds, from 0, for the models and for what the protocol draws.
        seed: The seed of the bootstrap.
    """

    protocol: str = "temporal"
    validation: bool = False
    n: Annotated[tuple[Annotated[int, Field(ge=1, le=1_000_000)], ...], BeforeValidator(_distinct)] = Field(
        (10,), min_length=1, max_length=100
    )
    folds: int | None = Field(None, ge=1, le=FOLDS)
    ranked: str | None = None
    relevant: float | None = None
    rmse: bool = True
    by: Annotated[tuple[Literal["activity", "popularity"], ...], BeforeValidator(_distinct)] = ()
    keep_lists: bool = False
    seeds: int = Field(1, ge=1, le=100)
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _fits_the_protocol(self) -> Self:
        check_protocol(self.protocol)
        if self.folds not in (None, 1) and self.protocol not in USER_FOLDED:
            raise ValueError(f"{self.protocol} is one split; only user-folds and newcomers have folds")
        if self.ranked not in (None, *(rankings := _RANKINGS.get(self.protocol, ("all",)))):
            raise ValueError(f"{self.protocol} ranks {' or '.join(rankings)}, not {self.ranked}")
        if self.keep_lists and self.seeds > 1:
            raise ValueError("the lists of only one seed can be kept")
        return self

    @property
    def fold_numbers(self) -> range:
        """The folds to run."""
        return range(self.folds or (FOLDS if self.protocol == "user-folds" else 1))

    @property
    def rankings(self) -> tuple[str, ...]:
        """Which films are ranked for a user: `all` unseen ones, the `cold` ones, or their `held-out` ones."""
        return (self.ranked,) if self.ranked else _RANKINGS.get(self.protocol, ("all",))

    @property
    def views(self) -> list[View]:
        """Each ranking at each cut-off: for all films, and for each group of films if asked."""
        groups = (None, *FILM_GROUPS) if "popularity" in self.by else (None,)
        return [View(ranking, n, films) for ranking in self.rankings for n in self.n for films in groups]

    def relevant_from(self, scale: Scale) -> float:
        """The lowest rating that makes a film relevant: the user's choice, or else the scale's."""
        return scale.relevant_from if self.relevant is None else self.relevant
