"""Hashes of values, files and tables, by which stored results are named and checked."""

import hashlib
import json
from pathlib import Path
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def digest(value: object) -> str:
    """The hash of a JSON-like value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def digest_stream(stream: IO[bytes]) -> str:
    """The hash of the bytes that are left in an open file."""
    return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def digest_file(path: Path) -> str:
    """The hash of a file's bytes."""
    with path.open("rb") as stream:
        return digest_stream(stream)


def checksum_file(path: Path) -> str:
    """A file's size and CRC-32. It shows damage, and is quick enough to check each time a file is opened."""
    from isal.isal_zlib import crc32

    crc, buffer = 0, memoryview(bytearray(1 << 18))
    with path.open("rb", buffering=0) as stream:
        while size := stream.readinto(buffer):
            crc = crc32(buffer[:size], crc)
        return f"{stream.tell()}:{crc:08x}"


def digest_table(table: "pd.DataFrame") -> str:
    """The hash of a table's column names and cells, in their order. The index does not count."""
    from pandas.util import hash_pandas_object

    content = hashlib.sha256(repr([len(table), *table.columns]).encode())
    for _, column in table.items():
        content.update(hash_pandas_object(column, index=False).to_numpy().data)
    return content.hexdigest()
