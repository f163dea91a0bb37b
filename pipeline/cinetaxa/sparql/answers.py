"""The cache of one endpoint's checked answers, and the rules of expiry and refresh.

`kept/` holds what plain runs and `--offline` use. A refresh reads and writes only `refresh/`, whose answers
move to `kept/` when it ends. So an interrupted refresh resumes from its own answers and spoils no replay.
"""

import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from requests.structures import CaseInsensitiveDict
from requests_cache import CachedResponse, json_serializer

from cinetaxa.files import write_text
from cinetaxa.sparql.access import ANSWER_LIFETIME, HOUR, REFRESH_LIFETIME, Access

RETENTION = 400 * 24 * HOUR
"""Seconds after which an expired answer, which `--offline` still replays, is deleted by an online run."""

_BATCH = "X-Cinetaxa-Batch"


class Answer(NamedTuple):
    body: bytes
    batch: int
    """How many IRIs it is about. Replay follows this, and not the sizes that it would choose itself."""
    time: float


class Answers:
    """Answers by key, as requests-cache's JSON records. No URL or header is stored, so no credential is.

    The library's own backends are not used: on a full disk or a kill they lose a write in silence.
    """

    def __init__(self, folder: Path, access: Access):
        self._access = access
        self._kept, self._pending = folder / "kept", folder / "refresh"
        self._folder = self._pending if access.refresh else self._kept
        self._used: dict[str, bool] = {}

    def get(self, key: str) -> Answer | None:
        """The answer, if it is there, undamaged and young enough."""
        try:
            record = json_serializer.loads((self._folder / key).read_text(encoding="utf-8"))
            answer = Answer(
                zlib.decompress(record.content), int(record.headers[_BATCH]), record.created_at.timestamp()
            )
        except (
            FileNotFoundError,
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            ExceptionGroup,
            zlib.error,
        ):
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
        write_text(self._folder / key, str(json_serializer.dumps(record)))

    def note_use(self, key: str, *, empty: bool) -> None:
        self._used[key] = empty

    def accept(self) -> None:
        """The work is done: a refresh's answers come into service, and very old ones go."""
        if self._access.offline or not self._used:
            return
        self._kept.mkdir(parents=True, exist_ok=True)
        for key in self._used if self._access.refresh else ():
            with suppress(FileNotFoundError):  # an overlapping refresh has moved it
                (self._pending / key).replace(self._kept / key)
        for folder, lifetime in (self._kept, RETENTION), (self._pending, REFRESH_LIFETIME):
            for file in folder.glob("*"):
                with suppress(FileNotFoundError):
                    if time.time() - file.stat().st_mtime > lifetime:
                        file.unlink()

    def reject(self) -> None:
        """The answers were whole but of no use, as from a server that is still loading: ask again."""
        for key, empty in self._used.items():
            if self._access.refresh or (empty and not self._access.offline):
                (self._folder / key).unlink(missing_ok=True)
