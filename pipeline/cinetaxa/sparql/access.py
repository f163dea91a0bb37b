"""The settings for reaching sources, and the lifetimes of cached answers."""

import math
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from cinetaxa.errors import InputError, SourceError

HOUR = 3600
MAX_PAGE = 10_000

ANSWER_LIFETIME = 6 * 24 * HOUR
"""Seconds for which a cached answer is used. Under a week, so that a weekly job always asks again."""

REFRESH_LIFETIME = 6 * HOUR
"""Seconds for which an interrupted refresh can be resumed."""

RETENTION = 400 * 24 * HOUR
"""Seconds after which an online run deletes an expired answer, which until then `--offline` replays."""


@dataclass(frozen=True)
class Access:
    """One command's settings for the network and the cache.

    Attributes:
        cache: The folder for cached answers and for stores on disk.
        offline: Send nothing, and replay accepted answers of any age.
        refresh: Ask again, whatever is cached.
        reuse_rejected: Use the answers whose result a gate rejected, unless `refresh` is set.
        timeout: The longest wait for one answer, in seconds. The public endpoints give up after 120.
        deadline: The Unix time after which nothing more is asked.
        page_rows: The most rows to ask for in one page.
        sleep: Waits between retries. Tests replace it.
        clock: Gives the Unix time by which answers expire. Tests replace it.
    """

    cache: Path
    offline: bool = False
    refresh: bool = False
    reuse_rejected: bool = field(default=False, kw_only=True)
    timeout: float = 150
    deadline: float = field(default=math.inf, kw_only=True)
    page_rows: int = field(default=MAX_PAGE, kw_only=True)
    sleep: Callable[[float], None] = field(default=lambda seconds: time.sleep(seconds), repr=False)
    clock: Callable[[], float] = field(default=lambda: time.time(), repr=False)
    command_id: str = field(default_factory=lambda: secrets.token_hex(8), init=False, repr=False)
    """Names the provisional answers of the sources that are opened with these settings."""

    def __post_init__(self) -> None:
        if self.offline and self.refresh:
            raise InputError("--refresh asks again and --offline asks nothing; choose one.")


class NotCachedError(SourceError):
    """An offline command needs an answer that the cache does not hold."""
