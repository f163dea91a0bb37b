"""The cache of one endpoint's checked answers, and the rules of expiry and refresh.

`kept/` holds what plain runs and `--offline` use. A refresh reads and writes only `refresh/`, whose answers
move to `kept/` when it ends. So an interrupted refresh resumes from its own answers and spoils no replay.
"""

import logging
import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from requests.structures import CaseInsensitiveDict
from requests_cache import BaseCache, CachedResponse, FileDict

from cinetaxa.files import write_text
from cinetaxa.sparql.access import ANSWER_LIFETIME, HOUR, REFRESH_LIFETIME, Access

RETENTION = 400 * 24 * HOUR
"""Seconds after which an expired answer, which `--offline` still replays, is deleted by an online run."""

_BATCH = "X-Cinetaxa-Batch"

# A damaged entry is simply asked for again, so the library's complaint about it need not reach stderr.
logging.getLogger("requests_cache").addHandler(logging.NullHandler())


class Answer(NamedTuple):
    body: bytes
    batch: int
    """How many IRIs it is about. Replay follows this, and not the sizes that it would choose itself."""
    time: float


class _AtomicFiles(FileDict):
    """The library's file storage writes in place, and reports a full disk as a missing key."""

    def __setitem__(self, key: str, value: CachedResponse) -> None:
        write_text(self._key2path(key), str(self.serialize(value)))


class Answers:
    """Answers by key, in a requests-cache backend. No URL or header is stored, so no credential is.

    A CachedSession would key them by request, but a replay must find an answer whatever batch size the
    server forced at the time. It would also read a whole reply, however slow or long, before any check.
    """

    def __init__(self, folder: Path, access: Access):
        self._access = access
        self._kept, self._pending, self._stamp = folder / "kept", folder / "refresh", folder / "generation"
        self._cache = BaseCache()
        self._cache.responses = _AtomicFiles(
            (self._pending if access.refresh else self._kept).absolute(), decode_content=False
        )
        self._used: dict[str, bool] = {}

    @property
    def generation(self) -> str:
        """Changes when answers are replaced or withdrawn, so that what was made of them can be dropped."""
        if self._access.refresh:
            return self._access.generation
        return self._stamp.read_text(encoding="utf-8") if self._stamp.is_file() else ""

    def get(self, key: str) -> Answer | None:
        """The answer, if it is there, undamaged and young enough."""
        try:
            if (record := self._cache.get_response(key)) is None:
                return None
            answer = Answer(
                zlib.decompress(record.content), int(record.headers[_BATCH]), record.created_at.timestamp()
            )
        except (ValueError, KeyError, TypeError, AttributeError, ExceptionGroup, zlib.error):
            return None
        lifetime = REFRESH_LIFETIME if self._access.refresh else ANSWER_LIFETIME
        young = -HOUR < self._access.clock() - answer.time < lifetime
        return answer if young or self._access.offline else None

    def put(self, key: str, answer: Answer) -> None:
        record = CachedResponse(
            status_code=200,
            content=zlib.compress(answer.body, 3),
            headers=CaseInsensitiveDict({_BATCH: str(answer.batch)}),
            created_at=datetime.fromtimestamp(answer.time, UTC),
        )
        self._cache.responses[key] = record

    def note_use(self, key: str, *, proven: bool) -> None:
        """`proven` answers hold rows and have served an earlier command."""
        self._used[key] = proven and self._used.get(key, True)

    def accept(self) -> None:
        """The work is done: a refresh's answers come into service, and very old ones go."""
        if self._access.offline or not self._used:
            return
        if self._access.refresh:
            self._kept.mkdir(exist_ok=True)
            for key in self._used:
                with suppress(FileNotFoundError):  # an overlapping refresh has moved it
                    (self._pending / f"{key}.json").replace(self._kept / f"{key}.json")
            write_text(self._stamp, self._access.generation)
        for folder, lifetime in (self._kept, RETENTION), (self._pending, REFRESH_LIFETIME):
            for file in folder.glob("*"):
                with suppress(FileNotFoundError):
                    if time.time() - file.stat().st_mtime > lifetime:
                        file.unlink()

    def reject(self) -> None:
        """The answers were whole but of no use, as from a server that is still loading: ask again."""
        if self._access.refresh:
            self._cache.delete(*self._used)
        elif not self._access.offline and (doubtful := [key for key in self._used if not self._used[key]]):
            write_text(self._stamp, self._access.generation)
            self._cache.delete(*doubtful)
