import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.evaluation import PROTOCOLS, departures, split, write_split, writing
from cinetaxa.features import Corpus
from cinetaxa.recommenders import Histories
from cinetaxa.tsv import to_tsv
from tests.recommenders.corpora import dataset_of, random_corpus


def pairs(ratings):
    return set(zip(ratings["user"], ratings["item"], strict=True))


def renamed(corpus, user="u{}".format, item="film-{}".format):
    dataset = corpus.dataset
    ratings = dataset.ratings.astype({"user": str, "item": str})
    return Corpus(
        Dataset.from_frames(
            dataset.items[["item", "title"]].assign(item=dataset.items["item"].map(item)),
            ratings.assign(user=ratings["user"].map(user), item=ratings["item"].map(item)),
        )
    )


@given(st.dictionaries(st.tuples(st.integers(1, 3), st.integers(1, 30)), st.integers(1, 4), min_size=13))
def test_temporal_trains_on_the_first_four_fifths_by_time_and_then_id(times):
    corpus = Corpus(dataset_of([(*pair, 4, time) for pair, time in times.items()], 30))
    expected = set()
    for user in 1, 2, 3:
        own = sorted((time, item) for (rater, item), time in times.items() if rater == user)
        expected |= {(str(user), str(item)) for _, item in own[math.ceil(4 * len(own) / 5) :]}
    found = split(corpus)
    assert pairs(found.held_out) == expected
    assert pairs(found.train.dataset.ratings) == pairs(corpus.dataset.ratings) - expected


@given(st.dictionaries(st.tuples(st.integers(1, 4), st.integers(1, 30)), st.integers(1, 4), min_size=9))
def test_leave_last_out_tests_the_last_rating_and_validates_on_the_one_before(times):
    corpus = Corpus(dataset_of([(*pair, 4, time) for pair, time in times.items()], 30))
    expected = {}
    for user in 1, 2, 3, 4:
        own = sorted((time, item) for (rater, item), time in times.items() if rater == user)
        for (_, item), part in zip(own[:0:-1], ["test", "validation"], strict=False):
            expected[str(user), str(item)] = part
    ratings = corpus.dataset.ratings.assign(part=split(corpus, "leave-last-out").parts())
    assert {(r.user, r.item): r.part for r in ratings.itertuples() if r.part != "train"} == expected


def test_global_time_trains_on_nothing_from_anyones_future():
    times = [1, 2, 3, 4, 5, 6, 7, 8, 8, 9]
    ratings = [(1 + at // 3, at + 1, 5, time) for at, time in enumerate(times)]
    taggings = [(9, 1, "kept", 8), (9, 1, "late", 9), (1, 1, "kept, undated", 0), (4, 10, "undated", 0)]
    found = split(Corpus(dataset_of(ratings, 10, taggings=taggings)), "global-time")
    assert pairs(found.held_out) == {("4", "10")}  # the two ratings at time 8 stay together
    assert sorted(found.train.dataset.taggings["tag"]) == ["kept", "kept, undated"]
    assert found.histories(pd.Index(["4"])).users.tolist() == [-1]
    with pytest.raises(InputError, match="needs timestamps"):
        split(random_corpus(timestamps=False), "global-time")


def test_newcomers_name_three_liked_films_and_are_unknown_to_training():
    corpus = random_corpus(users=100)
    found, ratings = split(corpus, "newcomers"), corpus.dataset.ratings
    users = pd.Index(found.held_out["user"].unique().astype(str))
    named, train = ratings[found.named], found.train.dataset
    assert 10 <= len(users) <= 20
    assert not {*train.ratings["user"], *train.taggings["user"]} & set(users)
    assert named["user"].astype(str).value_counts().to_dict() == dict.fromkeys(users, 3)
    assert named["rating"].min() >= 4
    assert pairs(named) | pairs(found.held_out) == pairs(ratings[ratings["user"].isin(users)])
    assert set(found.held_out.query("rating >= 4")["user"]) == set(users)
    for row, user in enumerate(users):
        typed = Histories.newcomer(train, named["item"][named["user"] == user].cat.codes.to_numpy())
        given = found.histories(users).take(slice(row, row + 1))
        assert all(map(np.array_equal, vars(given).values(), vars(typed).values()))
    assert not set(found.validation().held_out["user"]) & set(users)
    assert not np.array_equal(found.named, split(corpus, "newcomers", seed=1).named)


def test_cold_films_lose_their_ratings_and_tags_but_keep_their_attributes():
    corpus = random_corpus()
    dataset, found = corpus.dataset, split(corpus, "cold-items")
    cold = {item for item in dataset.ratings["item"] if int(item) % 5 == 0}
    assert set(dataset.items["item"][found.candidates]) == set(found.held_out["item"]) == cold
    assert "60" not in cold  # nobody rated it
    assert set(found.train.dataset.ratings["item"]) == set(dataset.ratings["item"]) - cold
    assert cold & set(dataset.taggings["item"])
    assert set(found.train.dataset.taggings["item"]) == set(dataset.taggings["item"]) - cold
    assert found.train.graphs == corpus.graphs
    assert {int(item) % 5 for item in found.validation().held_out["item"]} == {1}


def test_the_five_folds_together_are_the_temporal_split():
    corpus = random_corpus(users=100)
    folds = [split(corpus, "user-folds", fold=fold) for fold in range(5)]
    assert np.array_equal(sum(fold.held for fold in folds), split(corpus).held)
    users = [set(fold.held_out["user"]) for fold in folds]
    assert sum(map(len, users)) == len(set().union(*users))
    assert all(14 <= len(fold) <= 20 for fold in users)
    assert set(folds[3].validation().held_out["user"]) <= users[3]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("timestamps", [True, False])
def test_parts_names_every_rating_once(protocol, timestamps):
    corpus = random_corpus(timestamps=timestamps or protocol == "global-time")
    found, ratings = split(corpus, protocol), corpus.dataset.ratings
    parts, inner = found.parts(), found.validation()
    assert pairs(ratings[parts == "test"]) == pairs(found.held_out)
    assert pairs(ratings[parts == "validation"]) == pairs(inner.held_out)
    named = [pairs(s.whole.ratings[s.named]) for s in (found, inner) if protocol == "newcomers"]
    assert pairs(ratings[parts == "train"]) == pairs(inner.train.dataset.ratings).union(*named)
    assert parts.value_counts().min() > 0


def test_a_tested_user_keeps_only_earlier_tags_on_training_films():
    ratings = [(1, item, 5, 10 * item) for item in range(1, 6)] + [(2, 5, 5, 10)]
    taggings = [
        (1, 1, "kept: before the cut", 15),
        (1, 4, "kept: at the cut", 40),
        (1, 1, "after the cut", 41),
        (1, 5, "on a held-out film, early", 5),
        (1, 5, "on a held-out film, undated", 0),
        (1, 6, "on an unrated film", 5),
        (2, 5, "kept: by a user who is not tested", 99),
        (3, 5, "kept: by someone who only tags", 99),
    ]
    train = split(Corpus(dataset_of(ratings, 6, taggings=taggings))).train.dataset
    assert list(train.taggings["tag"]) == [tag for _, _, tag, _ in taggings if tag.startswith("kept")]


def test_without_timestamps_a_random_fifth_is_held_out_and_dated_tags_survive():
    ratings = [(user, item, 5, 0) for user in range(1, 201) for item in range(1, 11)]
    corpus = Corpus(dataset_of(ratings, 10, taggings=[(1, item, "tag", 99) for item in range(1, 11)]))
    found = split(corpus)
    assert set(found.held_out["user"].value_counts()) == {2}
    assert found.held_out["item"].value_counts().between(22, 60).all()
    assert pairs(found.train.dataset.taggings) == {
        p for p in pairs(found.train.dataset.ratings) if p[0] == "1"
    }
    assert np.array_equal(found.held, split(corpus).held)
    assert "no timestamps" in departures(corpus.dataset, "temporal")[0]


@pytest.mark.parametrize("item", ["film-{}".format, "{}0".format, lambda item: item if item != "7" else "x"])
def test_ids_that_five_cannot_divide_still_give_a_fifth_of_the_films(item):
    corpus = renamed(random_corpus(), item=item)
    found = split(corpus, "cold-items")
    assert 10 <= found.candidates.sum() <= 12
    assert not (found.candidates & found.validation().candidates).any()
    assert "hash" in departures(corpus.dataset, "cold-items")[0]


def test_ids_too_long_for_an_integer_are_divided_like_others():
    corpus = renamed(random_corpus(), item=("9" * 30 + "{}").format)
    assert {item[-1] for item in split(corpus, "cold-items").held_out["item"]} == {"0", "5"}


@pytest.mark.parametrize(
    ("protocol", "fold", "message"),
    [
        ("random", 0, "no protocol 'random'"),
        ("temporal", 1, "no fold 1"),
        ("user-folds", 5, "no fold 5"),
        ("temporal", 0, "at least 5 ratings"),
        ("cold-items", 0, "too few"),
    ],
)
def test_what_cannot_be_split_is_refused(protocol, fold, message):
    with pytest.raises(InputError, match=message):
        split(Corpus(dataset_of([(1, 1, 5, 1), (1, 2, 5, 2)], 9)), protocol, fold=fold)


def test_a_splits_files_hold_awkward_ids_and_ratings_as_any_table_does(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_BLOCK_ROWS", 7)
    corpus = random_corpus()
    ratings = corpus.dataset.ratings
    users = ratings["user"].cat.rename_categories(lambda user: f'={user} "é"')
    ratings = ratings.assign(user=users, rating=ratings["rating"] / 3)
    found = split(Corpus(replace(corpus.dataset, ratings=ratings)))
    for part, file in write_split(found, tmp_path).items():
        assert file.read_bytes().decode() == to_tsv(ratings[found.parts() == part])


def test_no_ratings_are_refused():
    dataset = random_corpus().dataset
    with pytest.raises(InputError, match="no ratings"):
        split(Corpus(replace(dataset, ratings=pd.DataFrame(dataset.ratings[:0]))))
