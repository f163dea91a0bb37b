"""How sources may be reached, and where what they gave is kept."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from cinetaxa.errors import InputError, SourceError

HOUR = 3600

ANSWER_LIFETIME = 6 * 24 * HOUR
"""Seconds for which a cached answer is used. Under a week, so that a weekly job always asks again."""

REFRESH_LIFETIME = 6 * HOUR
"""Seconds for which an interrupted refresh can be resumed."""


@dataclass(frozen=True)
class Access:
    """`offline` sends nothing and replays the cache; `refresh` asks again whatever is cached.

    `timeout` is the longest wait for one answer, in seconds; the public endpoints give up after 120.
    `sleep` and `clock` let tests skip the waits between retries, and the months between refreshes.
    """

    cache: Path
    offline: bool = False
    refresh: bool = False
    timeout: float = 150
    sleep: Callable[[float], None] = field(default=lambda seconds: time.sleep(seconds), repr=False)
    clock: Callable[[], float] = field(default=lambda: time.time(), repr=False)
    generation: str = field(default_factory=lambda: secrets.token_hex(8), init=False, repr=False)
    """Names the state in which this command leaves a cache, if it replaces or withdraws answers."""

    def __post_init__(self) -> None:
        if self.offline and self.refresh:
            raise InputError("--refresh asks again and --offline asks nothing; choose one.")


class NotCachedError(SourceError):
    """An offline command needs an answer that the cache does not hold."""
