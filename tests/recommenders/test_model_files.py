"""Saved models: earlier formats, and damaged folders."""

import json
from itertools import islice

import pandas as pd
import pytest

from cinetaxa.errors import InputError
from cinetaxa.recommenders import fit, model_class
from tests.recommenders.corpora import random_corpus

CORPUS = random_corpus(users=12, items=30)

# The arrays of format 1, in the order of their files.
FORMAT_1 = {
    "hybrid": "core sources targets biases traits appeal popularity weights taste_weight",
    "ease": "core weights feedback regularisation tie_break",
    "taxonomy-knn": "weights tie_break frequent head tail neighbours similarities",
}


@pytest.mark.parametrize("name", FORMAT_1)
def test_a_model_in_format_1_gives_the_same_lists(name, tmp_path):
    model = fit(name, CORPUS)
    # Later releases add arrays, after those of format 1.
    earlier = dict(islice(model.arrays.items(), len(FORMAT_1[name].split())))
    refitted, model = model, type(model)(CORPUS.dataset, model.settings, earlier)
    model.save(tmp_path)
    index = json.loads((tmp_path / "model.json").read_text())
    assert index["format"] == 2
    arrays = dict(zip(FORMAT_1[name].split(), index["arrays"].values(), strict=True))
    (tmp_path / "model.json").write_text(json.dumps(index | {"format": 1, "arrays": arrays}))
    opened = model_class(name).open(tmp_path, CORPUS.dataset)
    pd.testing.assert_frame_equal(opened.recommend(), model.recommend(), check_exact=True)
    pd.testing.assert_frame_equal(opened.recommend_liked([1]), model.recommend_liked([1]), check_exact=True)
    pd.testing.assert_frame_equal(opened.fold_in(CORPUS).recommend(), refitted.recommend())


def test_only_format_1_has_its_arrays_renamed(tmp_path):
    model = fit("popular", CORPUS)
    type(model)(CORPUS.dataset, model.settings, {"sources": model.arrays["likes"]}).save(tmp_path)
    assert list(type(model).open(tmp_path, CORPUS.dataset).arrays) == ["sources"]


def test_another_models_folder_is_refused(tmp_path):
    fit("popular", CORPUS).save(tmp_path)
    with pytest.raises(InputError, match="popular, not item-knn"):
        model_class("item-knn").open(tmp_path, CORPUS.dataset)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("0.npy", lambda content: content[:-8], "0.npy is damaged"),
        ("0.npy", lambda content: b"", "0.npy is damaged"),
        ("0.npy", None, "0.npy is missing"),
        ("model.json", None, "model.json is missing"),
        ("model.json", lambda content: content.replace(b'"dataset"', b'"x"'), "model.json is damaged"),
        ("model.json", lambda content: b'{"format": 3}', "Upgrade cinetaxa"),
    ],
)
def test_a_damaged_or_later_folder_is_refused(tmp_path, file, change, message):
    fit("popular", CORPUS).save(tmp_path)
    if change:
        (tmp_path / file).write_bytes(change((tmp_path / file).read_bytes()))
    else:
        (tmp_path / file).unlink()
    with pytest.raises(InputError, match=message):
        model_class("popular").open(tmp_path, CORPUS.dataset)
