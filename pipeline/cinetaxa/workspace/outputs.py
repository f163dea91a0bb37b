"""The guard that keeps a command's output from replacing one of its inputs."""

from collections.abc import Iterable
from pathlib import Path

from cinetaxa.errors import InputError


def check_output(output: Path | None, inputs: Iterable[Path]) -> None:
    """Raise InputError if `output` is one of the `inputs`, under whatever name."""
    if output and output.exists() and any(file.exists() and file.samefile(output) for file in inputs):
        raise InputError(f"{output} is one of the inputs; write the result elsewhere.")
