"""JSON files that state the version of their format."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cinetaxa.errors import InputError
from cinetaxa.files import to_json, write_text


@dataclass(frozen=True)
class RecordFormat:
    """One kind of versioned JSON file. Earlier versions are read, and later ones refused.

    Attributes:
        version: The version that this release writes.
        remedy: A sentence that tells the user what to do about a damaged file.
        stamp: The key that holds the version.
        encode: The JSON layout. A snapshot's id is a hash of its bytes, so its files keep theirs.
        migrations: By version, the function that turns such a record into one of the next version.
    """

    version: int
    remedy: str
    stamp: str = "format"
    encode: Callable[[object], str] = to_json
    migrations: Mapping[int, Callable[[dict[str, Any]], dict[str, Any]]] = field(default_factory=dict)

    def write(self, path: Path, record: Mapping[str, Any]) -> None:
        """Write a record atomically, with its version first."""
        write_text(path, self.encode({self.stamp: self.version, **record}))

    @contextmanager
    def read(self, path: Path) -> Iterator[dict[str, Any]]:
        """Yield the record without its version. A bad key or value met in the block is reported as damage.

        Raises:
            InputError: The file is missing, damaged, or from a later release.
        """
        try:
            record = dict(json.loads(path.read_bytes()))
            if (version := int(record.pop(self.stamp))) > self.version:
                raise InputError(
                    f"{path} has format {version}; this release reads {self.version}. Upgrade cinetaxa."
                )
            for earlier in sorted(self.migrations.keys() & range(version, self.version)):
                record = self.migrations[earlier](record)
            yield record
        except FileNotFoundError as error:
            raise InputError(f"{error.filename or path} is missing. {self.remedy}") from None
        except (ValueError, LookupError, TypeError, EOFError) as error:
            raise InputError(f"{path} is damaged ({error}). {self.remedy}") from None
