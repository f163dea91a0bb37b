"""The report's sample recommendations, for made-up new users who like well-known films."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd

from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders import Recommender, explain, film_positions

NEWCOMERS = 3
LIKED_FILMS = 3
LIST_LENGTH = 5


def sample_lists(model: Recommender[Any], corpus: Corpus, films: pd.DataFrame) -> list[dict[str, Any]]:
    """Sample recommendations: the films that each made-up user `liked`, and the explained `rows`.

    `films` comes from `films_by_popularity`. A film with too few raters is neither liked nor recommended,
    since its place in a list could show who rated it.
    """
    well_known = films[films["raters"] > 0]
    samples = []
    for liked in islice(_tastes(corpus.dataset, well_known), NEWCOMERS):
        table = model.recommend_liked(liked, n=LIST_LENGTH, candidates=well_known["item"])
        if len(table):
            rows = explain(model, corpus, table, liked=liked).to_dict("records")
            items = corpus.dataset.items["item"].iloc[film_positions(corpus.dataset, liked)]
            samples.append({"liked": list(zip(items, liked, strict=True)), "rows": rows})
            if not any(row["reasons"] for row in rows):  # as with `popular`, whose lists are all alike
                break
    return samples


def _tastes(dataset: Dataset, films: pd.DataFrame) -> Iterator[list[str]]:
    """The titles of small groups of films that have the same genres, the most-rated group first."""
    batch = films.groupby("genres").cumcount() // LIKED_FILMS
    groups = films.groupby(["genres", batch], sort=False)
    for key in groups["raters"].sum().sort_values(ascending=False, kind="stable").index:
        group = groups.get_group(key)
        if titles := [
            title for film, title in group["title"].items() if _is_unambiguous(dataset, title, film)
        ]:
            yield titles


def _is_unambiguous(dataset: Dataset, title: str, position: int) -> bool:
    """Whether a title names this film and no other, as `recommend_liked` needs."""
    try:
        return film_positions(dataset, [title]).tolist() == [position]
    except InputError:
        return False
