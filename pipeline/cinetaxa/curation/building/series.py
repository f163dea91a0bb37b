"""Recognising a series by its films' titles."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.curation.name_keys import words
from cinetaxa.datasets import parse_title
from cinetaxa.taxonomy import distances, inverted

_CANDIDATES = 3
"""How many of a chain's earliest titles may give its name."""
_LOOSE_END = re.compile(
    r"(?:[\s:,&-]|\b(?:a|an|and|for|i|in|of|the|to|with|who|that|is|part|episode|vol\.)(?!\w))+$",
    re.IGNORECASE,
)


def names_a_series(name: str, titles: Sequence[str]) -> bool:
    """Whether a name is part of at least two of the titles, and of half of them."""
    phrase = f" {' '.join(words(name))} "
    return sum(phrase in f" {' '.join(words(title))} " for title in titles) >= max(2, len(titles) / 2)


def series_of_sequels(
    sequels: pd.DataFrame, links: pd.DataFrame, items: pd.DataFrame
) -> Iterator[tuple[str, str]]:
    """Each film in a chain of sequels, with the name of its series: the start of an early film's title.

    Sources also chain a studio's unrelated films, so a chain whose titles share no name is no series.
    """
    item_of = dict(zip(links["iri"].tolist(), links["item"].tolist(), strict=True))
    following: dict[str, list[str]] = {}
    for item, iri in zip(sequels["item"].tolist(), sequels["value"].tolist(), strict=True):
        following.setdefault(item, []).append(item_of.get(iri, iri))
    preceding = inverted(following)
    neighbours = {node: following.get(node, []) + preceding.get(node, []) for node in following | preceding}
    by_year = items[is_in(items["item"], list(neighbours))].sort_values("year", kind="stable")
    titles = dict(zip(by_year["item"].tolist(), by_year["title"].tolist(), strict=True))
    seen: set[str] = set()
    order = {film: position for position, film in enumerate(titles)}
    for first in titles:
        if first not in seen:
            seen.update(chain := sorted(order.keys() & distances(neighbours, [first]), key=order.__getitem__))
            own = [titles[film] for film in chain]
            names = (_shared_start(parse_title(title).main, own) for title in own[:_CANDIDATES])
            if name := next(filter(None, names), ""):
                yield from ((film, name) for film in chain)


def _shared_start(title: str, titles: Sequence[str]) -> str:
    """The longest start of a title that names the series of these titles; empty if none does."""
    parts = title.split()
    starts = (_LOOSE_END.sub("", " ".join(parts[:length])) for length in range(len(parts), 0, -1))
    name = next((start for start in starts if words(start) and names_a_series(start, titles)), "")
    # One word is a name only if it is a film's whole title: "Rocky", but not "Meet".
    is_whole = len(words(name)) > 1 or name == title.partition(": ")[0]
    if not is_whole:
        return ""
    main, _, subtitle = name.partition(": ")
    if subtitle and name != title and names_a_series(main, titles):  # not "Futurama: Bender's"
        return main
    return name if name == title else name.removesuffix("'s")
