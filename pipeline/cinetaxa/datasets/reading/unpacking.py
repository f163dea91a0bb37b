"""Reading a file's bytes, and unpacking them by their content, whatever the file is called."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa

from cinetaxa.datasets.locating.data_files import is_archive
from cinetaxa.datasets.locating.roles import File
from cinetaxa.errors import InputError

MAX_BYTES = 2 << 30
"""The size limit of a file that is read whole. IMDb's list of all titles unpacks to about 1 GiB."""


@contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    """Open a file, which may lie in a zip, for reading bytes."""
    try:
        stream = file.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    with stream:
        yield stream


def read_whole(stream: IO[bytes], name: object) -> bytes:
    """The rest of a stream, up to `MAX_BYTES`."""
    content = io.BytesIO()
    while block := stream.read(1 << 22):
        content.write(block)
        if content.tell() > MAX_BYTES:
            raise InputError(f"{name} holds more than {MAX_BYTES >> 30} GiB, which is the limit.")
    return content.getvalue()


def _only_file(names: list[str]) -> str:
    files = [name for name in names if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX)", name)]
    if len(files) != 1:
        raise ValueError(f"it holds {len(files)} files, where one is expected")
    return files[0]


def _zip_member(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    return archive.open(_only_file(archive.namelist()))


def _tar_member(stream: IO[bytes]) -> IO[bytes] | None:
    archive = tarfile.TarFile(fileobj=stream)
    return archive.extractfile(_only_file([member.name for member in archive if member.isfile()]))


# Outermost first, as in .tar.gz.
_PACKINGS: dict[bytes, Callable[[Any], Any]] = {
    rb"PK\x03\x04": _zip_member,
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
    rb"(?s).{257}ustar(\x00|  \x00)": _tar_member,
}
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpacked(content: bytes, name: object) -> bytes:
    """The bytes without any packing: gzip, bzip2, xz, Zstandard, or a zip or tar of one file."""
    try:
        for start, opener in [*_PACKINGS.items()] * 2:  # a server may pack a packed file again
            if re.match(start, content) and (opener is not _zip_member or is_archive(io.BytesIO(content))):
                content = read_whole(opener(io.BytesIO(content)), name)
    except (*_DAMAGE, tarfile.TarError) as error:
        raise InputError(f"{name} cannot be unpacked: {error}.") from None
    return content
