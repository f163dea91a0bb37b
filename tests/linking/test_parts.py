"""The linker's pure parts, each against a slow and literal way."""

import itertools
import math
import random

import pytest
from hypothesis import given, strategies as st
from rapidfuzz import fuzz

from cinetaxa.linking import IriRules
from cinetaxa.linking.candidates.ngram_index import NgramIndex
from cinetaxa.linking.deciding.assignment import MIN_CONFIDENCE, rank
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import film_from_title
from cinetaxa.linking.scoring.pairs import ScoredPair
from cinetaxa.linking.scoring.title_similarity import Evidence
from tests.linking.graphs import DBR, FB, WD


@pytest.mark.parametrize(
    ("text", "iri"),
    [
        (DBR + "Am%C3%A9lie_%28film%29", DBR + "Amélie_(film)"),
        ("https://en.wikipedia.org/wiki/What_About_Bob%3F#Plot", DBR + "What_About_Bob%3F"),
        ('<https://dbpedia.org/page/"Crocodile" Dundee>', DBR + "%22Crocodile%22_Dundee"),
        ("dbr:100%25_Wolf", DBR + "100%25_Wolf"),
        ("/m/0dyb1", FB + "m.0dyb1"),
        ("https://www.wikidata.org/wiki/Q42", WD + "Q42"),
        ("http://example.org/a%20b", "http://example.org/a%20b"),
    ],
)
def test_canonical_iri(text, iri):
    assert IriRules().canonical(text) == iri == IriRules().canonical(iri)


def test_blocking_finds_what_comparing_all_pairs_finds():
    draw = random.Random(0)
    words = ["".join(draw.choices("etaoinshrdlué", k=draw.randint(3, 7))) for _ in range(300)]
    keys = sorted({"".join(draw.choices(words, k=3)) for _ in range(2000)})
    queries = [key[:4] + "x" + key[5:] for key in draw.sample(keys, 100)] + ["", "zzzz"]
    rows, _, similarities = NgramIndex(keys).nearest(queries, 8)
    for row, query in enumerate(queries[:100]):
        assert similarities[rows == row].max() == pytest.approx(max(fuzz.ratio(query, k) for k in keys) / 100)
    assert not len(NgramIndex([]).nearest(queries, 8)[0])


def _confidences(scores):
    entries = [film_from_title(str(row), f"Film {row} (2000)") for row in range(len(scores))]
    pages = [CandidateFilm(f"page:{column}") for column in range(4)]
    matches = [
        [ScoredPair(pages[c], s, Evidence(0, ""), True, 0, "", "") for c, s in row.items()] for row in scores
    ]
    ranked = rank(entries, matches, lambda _: ())
    return [{pages.index(choice.pair.candidate): choice.confidence for choice in row} for row in ranked]


SCORE = st.floats(-5, 16)


@given(SCORE, SCORE, SCORE, SCORE, SCORE)
def test_confidence_is_the_share_of_all_matchings_where_claims_form_a_tree(a, b, c, d, e):
    scores = [{0: a, 1: b}, {1: c, 2: d}, {2: e}]
    weights = {}
    for matching in itertools.product(*([None, *row] for row in scores)):
        taken = [(row, page) for row, page in enumerate(matching) if page is not None]
        if len({page for _, page in taken}) == len(taken):
            weights[matching] = math.exp(sum(scores[row][page] for row, page in taken))
    for row, found in enumerate(_confidences(scores)):
        for page, confidence in found.items():
            exact = sum(w for matching, w in weights.items() if matching[row] == page) / sum(weights.values())
            assert confidence == pytest.approx(exact, abs=1e-6)


@given(st.lists(st.dictionaries(st.integers(0, 3), SCORE), max_size=12))
def test_different_films_never_share_a_page(scores):
    taken = [page for row in _confidences(scores) for page, p in row.items() if p >= MIN_CONFIDENCE]
    assert len(taken) == len(set(taken))


@pytest.mark.parametrize(
    ("abstract", "year", "other"),
    [
        ("Ran (Japanese: Chaos) is a 1985 epic film set in 1570.", 1985, "Chaos"),
        ("1941 is an American comedy film. It was released on December 14, 1979.", 1979, "1941"),
        (
            "Evil Angels (released as A Cry in the Dark) is a film based on a 1985 book.",
            None,
            "A Cry in the Dark",
        ),
    ],
)
def test_abstracts_give_the_year_of_release_and_other_titles(abstract, year, other):
    page = CandidateFilm("page:1")
    page.read_abstract(abstract)
    assert page.abstract_year == year and other in [name.text for name in page.abstract_titles]


@pytest.mark.parametrize(
    ("abstract", "year"),
    [
        ("Red Fen (1961) is an American drama film.", 1961),
        ("Red Fen, a 1961 drama film, stars Jo Bloggs.", 1961),
        ("Red Fen is a drama film made in 1961.", 1961),
        ("Red Fen is a film released in the U.S. in 1961.", 1961),
        ("Red Fen is a remake of the 1950 film of that name. It was released in 1961.", 1961),
        ("Red Fen is the sequel to the 1950 film Fen.", None),
        ("Red Fen is a silent film. It was re-released in 1990.", None),
        ("Red Fen is a film of a voyage in 1912.", None),
    ],
)
def test_an_abstract_gives_only_the_films_own_year(abstract, year):
    page = CandidateFilm("page:1")
    page.read_abstract(abstract)
    assert page.abstract_year == year


def test_only_categories_of_release_give_a_year():
    page = CandidateFilm("page:1")
    for name in "Films_set_in_1944", "1990s_comedy_films", "1998_drama_films", "1960_in_film":
        page.read_genre(f"{DBR}Category:{name}")
    page.read_genre(f"{DBR}Category:1997_Western_(genre)_films")
    assert page.years == {1997, 1998} and page.decades == {1990}
    assert page.genres == {"comedy", "drama", "western"}
