import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from cinetaxa.features import Corpus
from cinetaxa.recommenders import fit
from cinetaxa.tags import predict_tags
from cinetaxa.tags.usage import personal_tags
from tests.tags import films

KINDS = ["western", "space", "heist", "romance"]
FILMS = 80


def crowd(seed=0):
    """Twelve people who each name the kind of a third of the films."""
    rng = np.random.default_rng(seed)
    return [
        (f"u{u}", film, KINDS[film % 4]) for u in range(12) for film in range(1, FILMS) if rng.random() < 0.3
    ]


def shelves(tag, users=3, seed=1):
    rng = np.random.default_rng(seed)
    return [(f"c{u}", film, tag) for u in range(users) for film in range(1, FILMS) if rng.random() < 0.3]


def personal(rows, stated=()):
    table = pd.DataFrame(rows, columns=["user", "item", "tag"])
    codes, names = pd.factorize(table["tag"])
    named = csr_array(np.tile(names.isin(stated), (FILMS, 1)))
    return set(names[personal_tags(table.assign(tag=codes), named)])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("users", [1, 3])
def test_a_shelf_mark_is_personal_whatever_it_is_called(seed, users):
    assert personal(crowd(seed) + shelves("zombies", users, seed + 10)) == {"zombies"}


def test_a_tag_that_descriptions_name_is_not_personal():
    assert not personal(crowd() + shelves("slasher"), stated=["slasher"])


def test_one_persons_words_for_moods_are_not_personal():
    moods = [row for mood in ("tense", "bleak", "wry") for row in shelves(mood, users=1)]
    assert not personal(crowd() + moods)


def test_one_persons_collection_has_no_personal_tags():
    assert not personal([("ann", film, KINDS[film % 2]) for film in range(FILMS)])


def test_personal_tags_are_neither_predicted_nor_given_as_reasons():
    taggings = crowd() + shelves("owned")
    liked = next(film for _, film, tag in taggings if tag == "owned")
    dataset = films.dataset(taggings, [("c0", liked, 5)], [f"Film {at}" for at in range(FILMS)])
    assert set(predict_tags(Corpus(dataset), n=5)["tag"]) == set(KINDS)
    for preset, expected in ("default", False), ("paper", True):
        model = fit("tags-combined", Corpus(dataset), preset=preset)
        reasons = model.shared_tag_lists(model.histories, np.arange(FILMS))
        assert any("owned" in tags for tags in reasons) == expected
