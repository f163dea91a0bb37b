"""The result of one of the gate's checks, and the error that a failed one raises."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from cinetaxa.errors import CheckError
from cinetaxa.workspace.store.state import Deployment

DATA = "data"
"""The subject of the checks on the dataset."""

_FEW = 3


@dataclass(frozen=True)
class GateResult:
    """One check, with its figures.

    Attributes:
        subject: `data`, or a source's name.
        check: What was checked, such as `ratings`, `edges` or `rollback`.
        value: The share that was lost or, for `coverage`, linked.
        limit: The bound on `value`.
    """

    subject: str
    check: str
    passed: bool
    message: str
    value: float | None = None
    limit: float | None = None
    lost: int | None = None
    total: int | None = None


@dataclass(frozen=True)
class LossLimit:
    """The greatest share of something that a subject may lose, and the key that sets it."""

    subject: str
    key: str
    share: float

    def measure(self, what: str, lost: int, total: int, *, spare_few: bool = False) -> list[GateResult]:
        """The result for a loss; none if there was nothing to lose.

        With `spare_few`, one or two may always go unless they are all, since they are much of a small total.
        """
        if not total:
            return []
        lost, total = int(lost), int(total)
        passed = lost <= self.share * total or (spare_few and lost < min(_FEW, total))
        message = f"{lost:,} of {total:,} {what} are gone ({lost / total:.1%}; {self.key} is {self.share:g})"
        return [GateResult(self.subject, what, passed, message, lost / total, self.share, lost, total)]


def count_losses(
    old: Mapping[str, Any], new: Mapping[str, Any], limits: Mapping[str, LossLimit]
) -> list[GateResult]:
    """The losses that show in two sets of counts, for each kind that has a limit and an old count."""
    return [
        result
        for kind, limit in limits.items()
        if kind in old
        for result in limit.measure(kind.replace("_", " "), max(old[kind] - new[kind], 0), old[kind])
    ]


def since(baseline: Deployment, results: Sequence[GateResult]) -> list[GateResult]:
    """The results of a comparison with an update's baseline, named so."""
    when = "since the last forced update" if baseline.base else "since the last run"
    return [
        replace(each, check=f"{each.check} {when}", message=f"{when}, {each.message}") for each in results
    ]


class GateError(CheckError):
    """The gate rejected a command's result. `results` holds every check, passed or not."""

    def __init__(self, message: str, results: Sequence[GateResult] = ()) -> None:
        super().__init__(message)
        self.results = results

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"outcome": "rejected", "gates": list(map(asdict, self.results))}
