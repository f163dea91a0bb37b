"""A hash of the installed code, which tells two installations apart where the version does not."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest() -> str:
    """A hash of all of cinetaxa's Python files, the same on every system."""
    files = sorted(Path(__file__).parent.rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256(b"\0".join(file.read_bytes().replace(b"\r\n", b"\n") for file in files)).hexdigest()
