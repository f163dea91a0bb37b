from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from cinetaxa.datasets import Dataset, preprocess
from cinetaxa.errors import InputError
from tests.datasets.folders import read, rows

IDS = st.sampled_from("abcde")


def dataset_of(ratings):
    return Dataset.from_frames(
        pd.DataFrame({"item": list("abcde"), "title": "x"}),
        pd.DataFrame([(*pair, value) for pair, value in ratings.items()], columns=["user", "item", "rating"]),
        pd.DataFrame({"user": "z", "item": list("abcde"), "tag": "t"}),
        scale=(1, 5),
    )


@given(st.dictionaries(st.tuples(IDS, IDS), st.integers(1, 5), min_size=8), st.integers(1, 3))
def test_filters_agree_with_dropping_one_rating_at_a_time(ratings, k):
    left = {pair for pair, value in ratings.items() if value >= 2 and pair[1] != "e"}
    while thin := [pair for at in (0, 1) for pair in left if Counter(p[at] for p in left)[pair[at]] < k]:
        left.remove(thin[0])
    options = {"min_rating": 2, "films": list("abcd"), "k_core": k}
    if not left:
        with pytest.raises(InputError, match="leaves nothing"):
            preprocess(dataset_of(ratings), **options)
        return
    core = preprocess(dataset_of(ratings), **options)
    assert rows(core.ratings[["user", "item"]]) == sorted(left)
    films = sorted({item for _, item in left})
    assert list(core.items["item"]) == list(core.ratings["item"].cat.categories) == films
    assert list(core.taggings["item"]) == films


def test_the_steps_are_saved(tmp_path):
    whole = dataset_of({("u", "a"): 5, ("u", "b"): 4, ("v", "c"): 1})
    preprocess(preprocess(whole, min_rating=4), films=["a"]).save(tmp_path)
    first, second = Dataset.open(tmp_path).preprocessing
    assert (first.name, second.name) == ("ratings of 4 or more", "linked films only")
    assert first.before == {"users": 2, "films": 5, "ratings": 3, "taggings": 5}
    assert first.after == second.before == {"users": 1, "films": 2, "ratings": 2, "taggings": 2}


def test_the_5_core_of_ml_1m_is_that_of_the_literature(real_data):
    core = preprocess(read(real_data / "ml-1m"), k_core=5)
    assert core.counts == {"users": 6040, "films": 3416, "ratings": 999_611, "taggings": 0}
