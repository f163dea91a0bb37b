"""Words' lemmas, and two ways to avoid waiting over a second for the dictionaries to load.

A table keeps the lemmas for later commands, and a second process can load the dictionaries meanwhile.
That process runs this file, which therefore imports nothing of cinetaxa's.
"""

import itertools
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from subprocess import DEVNULL, PIPE, Popen

_table: ContextVar[dict[str, str] | None] = ContextVar("lemmas", default=None)
_process: ContextVar[Popen[str] | None] = ContextVar("lemma_process", default=None)
_earlier_calls = itertools.count()


def lemmas(words: Iterable[str]) -> Mapping[str, str]:
    """A table that has the lemmas of these lower-case words. A word that it lacks is its own lemma."""
    if (table := _table.get()) is None:
        table = {}
    if missing := sorted(word for word in set(words) if word not in table and _can_inflect(word)):
        table.update(zip(missing, _ask_process(missing) or _look_up(missing), strict=True))
    return table


@contextmanager
def using_lemmas(table: dict[str, str]) -> Iterator[None]:
    """Within the block, lemmas are read from `table`. Those that it lacks are looked up and added to it."""
    token = _table.set(table)
    try:
        yield
    finally:
        _table.reset(token)


@contextmanager
def lemma_process() -> Iterator[None]:
    """Load the dictionaries in a second process, starting now, and look the block's words up there.

    Only a program's first call does so. One that asks again is better off with dictionaries of its own.
    """
    process = None
    if next(_earlier_calls) == 0:
        with suppress(OSError):  # the process only saves time
            process = Popen(
                [sys.executable, "-P", __file__], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True
            )
    token = _process.set(process or _process.get())
    try:
        yield
    finally:
        _process.reset(token)
        if process:
            process.kill()
            with suppress(OSError):  # a question that a dead process never read may still be buffered
                process.communicate()


def _ask_process(words: list[str]) -> list[str] | None:
    """The second process's lemmas, unless there is no such process or it has died."""
    if (process := _process.get()) and process.stdout:
        with suppress(OSError, ValueError):
            print(json.dumps(words), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())
    return None


def _can_inflect(word: str) -> bool:
    return len(word) >= 4 and word.isalpha()


def _look_up(words: list[str]) -> list[str]:
    """Each word's base form, taken repeatedly (spannender, spannende, spannend) until it recurs."""
    from simplemma.strategies import DictionaryLookupStrategy

    entry = DictionaryLookupStrategy().get_lemma

    def base_form(word: str) -> str:
        if not _can_inflect(word):
            return word
        if english := entry(word, "en"):  # first, because in German `wars` is a form of `sein`
            return english.lower()
        german = ((entry(form, "de") or word).lower() for form in (word.capitalize(), word))
        return next((found for found in german if found != word), word)

    def lemma(word: str) -> str:
        seen: list[str] = []
        while word not in seen:
            seen.append(word)
            word = base_form(word)
        return min(seen[seen.index(word) :])

    return list(map(lemma, words))


if __name__ == "__main__":
    _look_up(["spannend"])  # a word that loads both dictionaries
    for line in sys.stdin:
        print(json.dumps(_look_up(json.loads(line))), flush=True)
