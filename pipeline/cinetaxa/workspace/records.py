"""The workspace's JSON files. Each states the format version that it was written in."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cinetaxa.errors import InputError
from cinetaxa.files import to_json, write_text
from cinetaxa.text import utc

FORMAT = 1


def now() -> str:
    """The present time, as it is recorded."""
    return utc(time.time())


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write atomically."""
    write_text(path, to_json({"format": FORMAT, **record}))


def damaged(path: Path, error: Exception) -> InputError:
    """The error for a record that does not hold what it should."""
    return InputError(f"{path} is damaged ({error}). Restore it, or use a new workspace.")


def read_record(path: Path) -> dict[str, Any]:
    """Read a record, refusing one from a later release."""
    try:
        record = dict(json.loads(path.read_bytes()))
        version = int(record.pop("format"))
    except (ValueError, TypeError, KeyError) as error:
        raise damaged(path, error) from None
    if version > FORMAT:
        raise InputError(f"{path} has format {version}; this release reads {FORMAT}. Upgrade cinetaxa.")
    return record
