import pytest

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, SharedConceptPaths, films_under
from tests.recommenders.corpora import dataset_of, graph_of

GENRES = graph_of(
    "genres",
    {
        "Film": [],
        "Science Fiction": ["Film"],
        "Cyberpunk": ["Science Fiction"],
        "Drama": ["Film"],
        "Western": ["Film"],
    },
    {1: ["Cyberpunk", "Drama"], 2: ["Science Fiction", "Drama"], 3: ["Western"]}
    | {item: ["Drama"] for item in range(4, 10)},
)
PLACES = graph_of("places", {"Place": [], "Western": ["Place"], "Utah": ["Western"]}, {10: ["Utah"]})
CORPUS = Corpus(dataset_of([], 11), {"genres": GENRES, "places": PLACES})


def test_a_branch_holds_the_films_of_its_descendants_in_every_taxonomy():
    assert films_under(CORPUS, "science fiction") == ["1", "2"]
    assert films_under(CORPUS, "Western") == ["3", "10"]
    assert films_under(CORPUS, "http://example.org/places/Western") == ["10"]


def test_an_unknown_branch_names_the_nearest():
    with pytest.raises(InputError, match="Nearest: Cyberpunk"):
        films_under(CORPUS, "Cyberpink")
    with pytest.raises(InputError, match="no taxonomy"):
        films_under(Corpus(CORPUS.dataset), "Drama")


def test_a_rare_ancestor_tells_more_than_a_common_attribute():
    paths = SharedConceptPaths(CORPUS)
    assert paths.between(0, 1) == "Film 1 (1950) → Cyberpunk → Science Fiction ← Film 2 (1951)"
    assert paths.between(1, 0) == "Film 2 (1951) → Science Fiction ← Cyberpunk ← Film 1 (1950)"
    assert paths.between(0, 3) == "Film 1 (1950) → Drama ← Film 4 (1953)"


@pytest.mark.parametrize("other", [2, 9, 10], ids=["only the root", "other taxonomy", "unlinked"])
def test_films_that_share_nothing_have_no_path(other):
    assert SharedConceptPaths(CORPUS).between(0, other) == ""


def test_a_concept_that_most_films_share_is_the_last_resort():
    parents = {"Film": [], "By year": ["Film"], "Noir": ["Film"]} | {f"198{n}": ["By year"] for n in range(4)}
    carried = {1: ["1980", "Noir"], 2: ["1981"], 3: ["1982", "Noir"], 4: ["1983"]}
    paths = SharedConceptPaths(Corpus(dataset_of([], 4), {"dbpedia": graph_of("dbpedia", parents, carried)}))
    assert paths.between(0, 1, 2) == "Film 1 (1950) → Noir ← Film 3 (1952)"
    assert paths.between(0, 1, 3) == "Film 1 (1950) → 1980 → By year ← 1981 ← Film 2 (1951)"


def test_a_path_is_a_shortest_one_with_ties_by_iri():
    parents = {"Film": [], "Top": ["Film"], "A": ["B"], "B": ["C", "D"], "C": ["Top"], "D": ["Top"]}
    carried = {1: ["A", "B"], 2: ["Top"]}
    paths = SharedConceptPaths(Corpus(dataset_of([], 9), {"dbpedia": graph_of("dbpedia", parents, carried)}))
    assert paths.between(0, 1) == "Film 1 (1950) → B → C → Top ← Film 2 (1951)"
    assert paths.between(1, 0) == "Film 2 (1951) → Top ← C ← B ← Film 1 (1950)"
