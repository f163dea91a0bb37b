"""What holds for any catalogue and sources, however odd their names and edges."""

from hypothesis import Phase, given, settings, strategies as st

from cinetaxa.curation import curate, extend
from cinetaxa.rdf import is_iri
from cinetaxa.taxonomy import check
from tests.curation.films import catalogue, skos_violations, source, under

NAMES = [
    *("Films by genre", "Films by topic", "Horror films", "Giallo", "1990s French comedy films", "Western"),
    *("Action/Adventure", "Films set in Paris", "Films about bees", "Films set in Others", "Zorblax films"),
    *("Komödie", "喜剧", "★", '<b>"x"</b>', "Q42", "Film", "Genre", "Period", "Other genres", "a#b%", "IMAX"),
]
FILMS = list("ABCDEFG")
SOME_NAMES = st.lists(st.sampled_from(NAMES), max_size=4, unique=True)
GENRES = st.fixed_dictionaries(dict.fromkeys(FILMS, SOME_NAMES.map("|".join)))
EDGES = st.lists(st.tuples(*[st.sampled_from(NAMES)] * 2), max_size=12, unique=True).map(
    lambda edges: [(child, parent) for child, parent in edges if NAMES.index(parent) < NAMES.index(child)]
)
GRAPHS = st.fixed_dictionaries(
    {
        name: st.builds(source, st.just(name), st.dictionaries(st.sampled_from(FILMS), SOME_NAMES), EDGES)
        for name in ("wiki", "subject")
    }
)
QUICK = settings(max_examples=25, phases=[Phase.generate])  # shrinking such examples takes minutes


@QUICK
@given(GENRES, GRAPHS)
def test_the_taxonomy_is_sound_and_keeps_the_catalogues_genres(genres, graphs):
    curated = curate(catalogue(genres), graphs)
    assert check(curated.taxonomy) == [] and skos_violations(curated) == []
    assert len({label.casefold() for label in curated.taxonomy.labels.values()}) == len(curated.iris)
    for iri, label in curated.taxonomy.labels.items():
        assert is_iri(iri) and curated.find(label) == iri
        assert len(under(curated, iri)) == curated.film_counts[iri] > 0
    for film, own in genres.items():
        assert all(film in under(curated, genre) for genre in own.split("|") if genre not in ("", "★"))


@QUICK
@given(GENRES, GRAPHS)
def test_a_refresh_of_the_same_inputs_changes_nothing(genres, graphs):
    first = curate(catalogue(genres), graphs)
    again = curate(catalogue(genres), dict(reversed(graphs.items())), previous=first)
    assert list(again.ntriples()) == list(first.ntriples()) and again.evidence.equals(first.evidence)


@QUICK
@given(GENRES, GRAPHS, SOME_NAMES)
def test_an_update_changes_only_its_own_films(genres, graphs, names):
    first = curate(catalogue(genres), graphs)
    latest = extend(first, catalogue(genres | {"A": "|".join(names)}), graphs)
    assert latest.taxonomy == first.taxonomy
    assert all(under(latest, iri) - {"A"} == under(first, iri) - {"A"} for iri in first.iris)
