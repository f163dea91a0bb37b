"""Words' lemmas, and tables of them that spare a later process from loading the dictionaries."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

_table: ContextVar[dict[str, str] | None] = ContextVar("lemmas", default=None)


@contextmanager
def using_lemmas(table: dict[str, str]) -> Iterator[None]:
    """Within the block, lemmas are read from `table`, and those that it lacks are added to it.

    The dictionaries take over a second to load, and only a word that is not in the table loads them.
    """
    token = _table.set(table)
    try:
        yield
    finally:
        _table.reset(token)


def lemma(word: str) -> str:
    """The lemma of a word in lower case."""
    if len(word) < 4 or not word.isalpha():
        return word
    if (table := _table.get()) is None:
        return _looked_up(word)
    if word not in table:
        table[word] = _looked_up(word)
    return table[word]


@lru_cache(maxsize=1 << 18)
def _looked_up(word: str) -> str:
    """A word's base form, taken repeatedly (spannender, spannende, spannend) until it recurs."""
    seen: list[str] = []
    while word not in seen:
        seen.append(word)
        word = _base_form(word)
    return min(seen[seen.index(word) :])


def _base_form(word: str) -> str:
    """A word's dictionary form. English is tried before German, in which `wars` is a form of `sein`."""
    import simplemma

    if len(word) < 4 or not word.isalpha():
        return word
    if simplemma.is_known(word, "en"):
        return simplemma.lemmatize(word, "en").lower()
    forms = (form for form in (word.capitalize(), word) if simplemma.is_known(form, "de"))
    return next((found for form in forms if (found := simplemma.lemmatize(form, "de").lower()) != word), word)
