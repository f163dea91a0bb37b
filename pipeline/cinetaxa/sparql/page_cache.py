"""The requests-cache session through which an endpoint is asked, and which stores only checked pages."""

import logging
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from requests import Request, Response
from requests.structures import CaseInsensitiveDict
from requests_cache import (
    BaseCache,
    BaseStorage,
    CachedResponse,
    CachedSession,
    SerializerPipeline,
    Stage,
    json_serializer,
)

from cinetaxa.sparql.access import HOUR
from cinetaxa.sparql.answer_store import AnswerStore
from cinetaxa.sparql.faults import Fault, ResultPage

_BATCH, _FETCHED = "X-Cinetaxa-Batch", "X-Cinetaxa-Fetched"

# A damaged entry is simply asked for again, so the library's complaint about it need not reach stderr.
logging.getLogger("requests_cache").addHandler(logging.NullHandler())


class FetchedPage(NamedTuple):
    """A checked page, with how and when it was fetched."""

    page: ResultPage
    batch: int
    """How many IRIs it is about. Replay follows this, and not the sizes that it would choose itself."""
    time: float


def _recoded(response: CachedResponse, recode: Callable[[bytes], bytes]) -> CachedResponse:
    """A copy without the URL, the request, the cookies and the server's headers, which may hold secrets."""
    return CachedResponse(
        status_code=response.status_code,
        content=recode(response.content),
        headers=CaseInsensitiveDict({name: response.headers[name] for name in (_BATCH, _FETCHED)}),
        created_at=response.created_at,
    )


_SERIALIZER = SerializerPipeline(
    [
        Stage(
            dumps=lambda response: _recoded(response, lambda body: zlib.compress(body, 3)),
            loads=lambda response: _recoded(response, zlib.decompress),
        ),
        *json_serializer.stages,
    ],
    name="json",
)


class _AnswerStorage(BaseStorage[str, CachedResponse]):
    """A requests-cache storage on an `AnswerStore`. The library's is not atomic, and hides a full disk."""

    def __init__(self, answers: AnswerStore, clock: Callable[[], float]):
        super().__init__(serializer=_SERIALIZER)
        self._answers, self._clock = answers, clock

    def __getitem__(self, key: str) -> CachedResponse:
        for file, lifetime in self._answers.candidates(key):
            if (response := self._load(key, file, lifetime)) is not None:
                self._answers.use(key, file)
                return response
        raise KeyError(key)

    def _load(self, key: str, file: Path, lifetime: float) -> CachedResponse | None:
        """The stored response, unless it is missing, damaged or expired."""
        try:
            response = self.deserialize(key, file.read_text("utf-8"))  # type: ignore[arg-type]
            age = self._clock() - float(response.headers[_FETCHED])
            int(response.headers[_BATCH])
        except (OSError, ValueError, KeyError, TypeError, AttributeError, ExceptionGroup, zlib.error):
            return None
        # A clock that was wrong must not make an answer last longer.
        return response if lifetime == float("inf") or -HOUR < age < lifetime else None

    def __setitem__(self, key: str, response: CachedResponse) -> None:
        self._answers.write(key, str(self.serialize(response)))

    def __delitem__(self, key: str) -> None:
        self._answers.delete(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._answers.keys())

    def __len__(self) -> int:
        return len(self._answers.keys())


class PageCache:
    """A `CachedSession` for one page at a time, keyed by the rows that are wanted and not by the request.

    The same rows may be asked for in batches of any size, and a replay must find the one that succeeded.
    """

    def __init__(self, url: str, answers: AnswerStore, clock: Callable[[], float]):
        self._url, self._clock = url, clock
        self._key, self._batch = "", 0
        self._check: Callable[[Response], ResultPage]
        self._last: tuple[Response, FetchedPage | Fault] | None = None
        backend = BaseCache()
        backend.responses = _AnswerStorage(answers, clock)
        self.session = CachedSession(
            backend=backend,
            allowable_methods=["POST"],
            key_fn=lambda request, **_: self._key,
            filter_fn=self._is_storable,
        )

    def replay(self, key: str) -> tuple[bytes, int, float] | None:
        """The body, batch size and Unix time of a cached page, if there is one. Nothing is sent."""
        self._key = key
        reply = self.session.send(Request("POST", self._url).prepare(), only_if_cached=True)
        if reply.status_code != 200:
            return None
        return reply.content, int(reply.headers[_BATCH]), float(reply.headers[_FETCHED])

    def fetch(
        self,
        key: str,
        batch: int,
        *,
        send: Callable[[bool], Response],
        check: Callable[[Response], ResultPage],
        fresh: bool,
    ) -> FetchedPage:
        """Ask the server for a page, and cache it if it passes the check.

        Args:
            send: Posts the request through `session`. Its argument says whether to bypass all caches.
            check: Parses a reply, or raises the Fault that it shows.
        """
        self._key, self._batch, self._check = key, batch, check
        reply = send(fresh)
        if isinstance(reply, CachedResponse):  # the caller has already found this one unusable
            reply = send(True)
        outcome, self._last = self._outcome(reply), None
        if isinstance(outcome, Fault):
            raise outcome
        return outcome

    def _is_storable(self, reply: Response) -> bool:
        return isinstance(reply, CachedResponse) or not isinstance(self._outcome(reply), Fault)

    def _outcome(self, reply: Response) -> FetchedPage | Fault:
        """The result of the check, which runs once for each reply although the session asks twice."""
        if self._last is None or self._last[0] is not reply:
            try:
                fetched = FetchedPage(self._check(reply), self._batch, self._clock())
                reply.headers.update({_BATCH: str(fetched.batch), _FETCHED: repr(fetched.time)})
                self._last = reply, fetched
            except Fault as fault:
                self._last = reply, fault
        return self._last[1]
