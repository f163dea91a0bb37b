from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

from cinetaxa.features import SharedConceptPaths
from cinetaxa.taxonomy import Taxonomy, distances

PARENTS = {
    "Genre": (),
    "Drama": ("Genre",),
    "Science fiction": ("Genre",),
    "Cyberpunk": ("Dystopia", "Tech noir"),
    "Dystopia": ("Science fiction",),
    "Tech noir": ("Science fiction",),
    "Western": ("Genre",),
    "1980s": (),
    "Subject": (),
    "Society": ("Subject",),
    **dict.fromkeys(["Poverty", "Class", "Migration", "Protest", "Housing"], ("Society",)),
}
FILMS = [
    ["Cyberpunk", "Drama", "Western", "1980s"],
    ["Science fiction", "Drama"],
    ["Drama"],
    ["1980s"],
    [],
    ["Western", "Science fiction"],
    ["Poverty"],
    ["Poverty"],
    ["Protest"],
    *[["Drama"]] * 6,
    *[[]] * 5,
]


@pytest.fixture(scope="module")
def paths():
    above = [distances(PARENTS, concepts) for concepts in FILMS]
    curated = SimpleNamespace(
        taxonomy=Taxonomy(
            "curated", ("Genre", "1980s", "Subject"), PARENTS, {name: name for name in PARENTS}
        ),
        iris=tuple(PARENTS),
        items=range(len(FILMS)),
        direct=csr_array(np.array([[name in concepts for name in PARENTS] for concepts in FILMS])),
        film_counts={name: sum(name in concepts for concepts in above) for name in PARENTS},
        telling=set(PARENTS) - {"Genre", "1980s", "Subject"},
        facets={name: "subject" if "Subject" in distances(PARENTS, [name]) else "genre" for name in PARENTS},
    )
    return SharedConceptPaths(curated)


def test_a_path_is_a_shortest_one_with_ties_by_iri(paths):
    assert paths.between(0, 1).text("A", "B") == "A → Cyberpunk → Dystopia → Science fiction ← B"
    assert paths.between(1, 0).text("B", "A") == "B → Science fiction ← Dystopia ← Cyberpunk ← A"
    assert (paths.between(1, 0).concept, paths.between(1, 0).share) == ("Science fiction", 3 / 20)


def test_the_rarest_near_concept_is_chosen(paths):
    assert paths.between(0, 5).text("A", "B") == "A → Western ← B"


def test_a_subject_that_only_groups_others_joins_no_films(paths):
    assert paths.between(6, 7).text("A", "B") == "A → Poverty ← B"
    assert paths.between(6, 8) is None


@pytest.mark.parametrize("other", [2, 3, 4], ids=["a genre of half the films", "a decade", "no concept"])
def test_nothing_is_said_rather_than_something_empty(paths, other):
    assert paths.between(0, other) is None
