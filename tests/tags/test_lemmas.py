import itertools
import sys

import pytest

from cinetaxa.tags import lemma_process, lemmas

LEMMAS = {"zombies": "zombie", "komödien": "komödie", "wars": "war", "xyzzy": "xyzzy"}


@pytest.fixture(autouse=True)
def first_call(monkeypatch):
    monkeypatch.setattr(lemmas, "_earlier_calls", itertools.count())


def test_a_second_process_looks_words_up_and_ends_with_the_block(monkeypatch):
    monkeypatch.setattr(lemmas, "_look_up", None)
    with lemma_process():
        process = lemmas._process.get()
        assert lemmas.lemmas([*LEMMAS, "r2d2", "is"]) == LEMMAS
        assert lemmas.lemmas(["women"]) == {"women": "woman"}
    assert process.returncode is not None


def test_words_are_looked_up_here_if_the_process_dies():
    with lemma_process():
        lemmas._process.get().kill()
        assert [lemmas.lemmas(LEMMAS), lemmas.lemmas(LEMMAS)] == [LEMMAS, LEMMAS]


def test_words_are_looked_up_here_if_no_process_starts(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with lemma_process():
        assert lemmas.lemmas(LEMMAS) == LEMMAS
