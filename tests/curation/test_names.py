import pytest
from hypothesis import given, strategies as st

from cinetaxa.curation.building.names import NameReader
from cinetaxa.curation.building.rules import load_rules
from cinetaxa.curation.building.vocabulary import FacetVocabulary
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.rdf import is_iri


@pytest.fixture(scope="module")
def vocabulary():
    return FacetVocabulary(load_rules())


@pytest.fixture(scope="module")
def reader(vocabulary):
    return NameReader(vocabulary)


@pytest.mark.parametrize(
    ("name", "relation", "labels"),
    [
        ("1990s American comedy films", "narrow", {"1990s", "United States", "Comedy"}),
        ("1994 horror films", "narrow", {"1990s", "Horror"}),
        ("Romance Film", "exact", {"Romance"}),
        ("Romantic comedy films", "exact", {"Romantic comedy"}),
        ("Comedy science fiction films", "exact", {"Science fiction comedy"}),
        ("Romantic comedy-drama films", "narrow", {"Romantic comedy", "Romantic drama", "Comedy-drama"}),
        ("Action/Adventure", "related", {"Action", "Adventure"}),
        ("Western (genre) films", "exact", {"Western"}),
        ("American football films", "exact", {"American football"}),
        ("American Civil War films", "exact", {"American Civil War"}),
        ("French New Wave films", "exact", {"French New Wave"}),
        ("Star Wars films", "exact", {"Star Wars"}),
        ("Star Wars parodies", "narrow", {"Parody"}),
        ("Cold War spy films", "narrow", {"The Cold War", "Spy"}),
        ("Vietnamese-American films", "narrow", {"Race and ethnicity"}),
        ("Films about cults", "exact", {"Cults"}),
        ("Vampires in film", "close", {"Vampire"}),
        ("Films based on horror novels", "narrow", {"Based on novels"}),
        ("Films based on works by Stephen King", "exact", {"Based on works by Stephen King"}),
        ("Films set in Paris, France", "exact", {"Set in Paris"}),
        ("Films set in Paris, Texas", "exact", {"Set in Paris, Texas"}),
        ("Films set in 1893", "narrow", {"Set in the 1890s"}),
        ("Films directed by Agnès Varda", "exact", {"Directed by Agnès Varda"}),
        ("French-language films", "exact", {"French-language"}),
        ("Best Picture Academy Award winners", "exact", {"Academy Award for Best Picture"}),
        ("Films that won the Academy Award for Best Picture", "exact", {"Academy Award for Best Picture"}),
        ("Hammer Film Productions horror films", "narrow", {"Hammer Film Productions", "Horror"}),
        ("Comedy films by country", "narrow", {"Comedy"}),
        ("fantasy anime and manga", "narrow", {"Anime", "Fantasy"}),
        ("Horror film series", "narrow", {"Horror"}),
        ("American Pie film series", "exact", {"American Pie"}),
        ("Films about the media", "exact", {"Media"}),
        ("Films about terrorism in Europe", "narrow", {"Terrorism"}),
        ("Films based on Marvel Comics", "exact", {"Based on Marvel Comics"}),
        ("Films set on an airplane", "exact", {"Set on airplanes"}),
        ("Films set in medieval England", "narrow", {"Set in the Middle Ages"}),
        ("Pinewood Studios films", "exact", {"Shot at Pinewood Studios"}),
        ("Films shot at Pinewood Studios", "exact", {"Shot at Pinewood Studios"}),
        ("Films by year", "narrow", set()),
        ("1998 soundtracks", "narrow", set()),
    ],
)
def test_a_name_is_taken_apart(reader, vocabulary, name, relation, labels):
    reading = reader.read(name)
    assert {vocabulary.concepts[id_].label for id_ in reading.concepts} == labels
    assert reading.relation == f"skos:{relation}Match"


@pytest.mark.parametrize(
    "name", ["The Karate Kid", "The Mummy films", "American Pie films", "American Ninja films", "Q130232"]
)
def test_titles_and_ids_say_nothing(reader, name):
    assert reader.read(name) is None


@pytest.mark.parametrize(
    ("abstract", "labels"),
    [
        ("X is a 1979 American horror film about a war.", {"United States", "Horror"}),
        ("X is a 1944 film noir directed by Y.", {"Film noir"}),
        ("X is a film based on a romance.", set()),
        ("2014 British thriller film by Y", {"United Kingdom", "Thriller"}),
        ("A soldier goes to war.", set()),
    ],
)
def test_only_the_lead_of_an_abstract_counts(reader, vocabulary, abstract, labels):
    assert {vocabulary.concepts[id_].label for id_ in reader.read_lead(reader.lead(abstract))} == labels


def test_the_outlines_are_acyclic_and_give_each_name_to_one_concept():
    vocabulary = FacetVocabulary(load_rules())
    assert len(Hierarchy(vocabulary.concepts).top_down) == len(vocabulary.concepts)
    for id_, concept in vocabulary.concepts.items():
        facet, _, rest = id_.partition("/")
        for name in concept.synonyms if rest else ():
            assert vocabulary.find(facet, name) == id_, name
    assert sum(each.parents == ("genre",) for each in vocabulary.concepts.values()) <= 25


def test_each_stated_identity_names_one_concept(reader):
    for names in load_rules().identities.values():
        assert all(reader.read(name).whole for name in names.values())


@given(st.sampled_from(["", "Films about ", "Films set in ", "Films directed by ", "1990s "]), st.text())
def test_any_name_gives_concepts_with_valid_iris(reader, vocabulary, start, text):
    reading = reader.read(start + text)
    for id_ in reading.concepts if reading else ():
        assert vocabulary.concepts[id_].label.strip() and is_iri(f"urn:x:{id_}")


@pytest.mark.parametrize(
    ("lead", "labels"),
    [
        ("French-language Canadian drama", {"French-language", "Canada", "Drama"}),
        ("Cold War spy", {"The Cold War", "Spy"}),
        ("African-American serial killer", {"African Americans", "Serial killers"}),
    ],
)
def test_a_phrase_in_an_abstract_is_not_read_word_by_word(reader, vocabulary, lead, labels):
    assert {vocabulary.concepts[id_].label for id_ in reader.read_lead(lead)} == labels
