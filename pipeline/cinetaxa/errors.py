"""The exception family. Each class carries the exit code that the command line gives for it."""

from os import PathLike
from typing import Self


class CinetaxaError(Exception):
    """A failure whose message says what failed, on which input, and what to try."""

    exit_code = 2

    def to_dict(self) -> dict[str, object]:
        """The failure as `--json` reports it."""
        return {"exit_code": self.exit_code, "outcome": "failed", "error": str(self)}


class CheckError(CinetaxaError):
    """A check or a gate failed."""

    exit_code = 1


class InputError(CinetaxaError):
    """Bad input or usage."""

    exit_code = 2

    @classmethod
    def at(cls, file: str | PathLike[str], line: int, cause: str) -> Self:
        """The error for one line of a file, counted from 1."""
        return cls(f"{file}, line {line}: {cause}")


class SourceError(CinetaxaError):
    """A source failed or gave an incomplete answer."""

    exit_code = 3
