import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from cinetaxa.datasets import Dataset, Scale
from cinetaxa.errors import InputError
from tests.datasets.folders import load, rows

ITEMS = pd.DataFrame({"movieId": [10, 2, 1], "title": ["Heat", "Alien", "Up"], "year": [1995, 1979, None]})
COLUMNS = ["user", "item", "rating", "timestamp"]
TIMES = st.sampled_from([1, 2, 10**9, 10**9 + 1])


@given(st.lists(st.tuples(st.integers(0, 11), st.sampled_from([1, 2, 10]), st.integers(1, 5), TIMES)))
def test_frames_agree_with_a_literal_version(given_rows):
    latest = {
        (user, item): (rating, time) for user, item, rating, time in sorted(given_rows, key=lambda r: r[3])
    }
    expected = sorted((user, time, item, rating) for (user, item), (rating, time) in latest.items())
    dataset = Dataset.from_frames(ITEMS, pd.DataFrame(given_rows, columns=COLUMNS), scale=(1, 5))
    assert rows(dataset.ratings) == [
        (str(user), str(item), rating, time) for user, time, item, rating in expected
    ]
    assert dataset.ratings["user"].cat.categories.tolist() == [
        str(u) for u in sorted({r[0] for r in expected})
    ]
    assert dataset.ratings["item"].cat.categories.tolist() == ["1", "2", "10"]
    assert len(dataset.skipped) == len(given_rows) - len(expected)


@pytest.mark.parametrize("span", [50, 10**11])
def test_many_shuffled_ratings_are_sorted(span):
    rng = np.random.default_rng(0)
    users, items = np.divmod(rng.choice(4000 * 3000, 20_000, replace=False), 3000)
    frame = pd.DataFrame({"user": users, "item": items, "timestamp": rng.integers(span, size=len(users))})
    dataset = Dataset.from_frames(pd.DataFrame({"item": range(3000), "title": "x"}), frame)
    expected = frame.sort_values(["user", "timestamp", "item"]).to_numpy()
    assert (dataset.ratings[list(frame)].astype("int64").to_numpy() == expected).all()


def test_frames_of_other_types():
    ratings = pd.DataFrame(
        {
            "user": pd.Categorical(["b", "a"], ["z", "b", "a"]),
            "item": [10.0, 2.0],
            "liked": [True, False],
            "time": pd.to_datetime(["1970-01-02", "1970-01-03"]),
        },
        index=[5, 5],
    )
    before = ratings.copy()
    dataset = Dataset.from_frames(ITEMS.set_index("movieId"), ratings)
    assert dataset.items["title"].tolist() == ["Up", "Alien (1979)", "Heat (1995)"]
    assert rows(dataset.ratings) == [("a", "2", 0, 172800), ("b", "10", 1, 86400)]
    assert dataset.scale == Scale(0, 1)
    assert ratings.equals(before)


def test_faults_in_frames_name_the_row():
    with pytest.raises(InputError, match="ratings, row 1: the user id is empty"):
        Dataset.from_frames(ITEMS, pd.DataFrame({"user": [1, None], "item": 1}))
    with pytest.raises(InputError, match="items has no title column"):
        Dataset.from_frames(ITEMS[["year"]])


@pytest.fixture
def dataset(tmp_path):
    return load(
        tmp_path / "data",
        ratings_csv="user,item,rating\na,1,4\nb,2,3\nb,2,2\nc,2,5\n",
        tags_csv="user,item,tag\nz,3,Paris\n",
    )


@pytest.mark.parametrize("keep", [True, False])
def test_saved_and_opened(dataset, tmp_path, keep):
    dataset = dataset.subset(ratings=[keep] * 3, taggings=[keep])
    dataset.save(tmp_path / "one")
    opened = Dataset.open(tmp_path / "one")
    for name in ("items", "ratings", "taggings", "skipped"):
        pd.testing.assert_frame_equal(getattr(opened, name), getattr(dataset, name))
    assert (opened.edition, opened.scale, opened.checksums) == ("custom", Scale(1, 5), dataset.checksums)
    opened.save(tmp_path / "two")
    for file in (tmp_path / "one").iterdir():
        assert file.read_bytes() == (tmp_path / "two" / file.name).read_bytes()
    (tmp_path / "one" / "ratings.user.npy").write_bytes(b"")
    with pytest.raises(InputError, match="does not hold a readable saved dataset"):
        Dataset.open(tmp_path / "one")


def test_opening_a_saved_dataset_does_not_import_rdflib(dataset, tmp_path):
    dataset.save(tmp_path)
    code = "import sys; from cinetaxa.datasets import Dataset; Dataset.open(sys.argv[1]); print(*sys.modules)"
    assert "rdflib" not in subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()


def test_a_subset_drops_users_but_no_films(dataset):
    part = dataset.subset(ratings=dataset.ratings["rating"] > 3)
    assert rows(part.ratings) == [("a", "1", 4, 0), ("c", "2", 5, 0)]
    assert part.ratings["user"].array.codes.tolist() == [0, 1]
    assert part.ratings["item"].cat.categories.tolist() == ["1", "2", "3"]
    with pytest.raises(InputError, match="True or False"):
        dataset.subset(ratings=[0, 1, 2])
