from itertools import combinations
from xml.etree import ElementTree

import pytest
import rdflib
from hypothesis import given, strategies as st

from cinetaxa.errors import InputError
from cinetaxa.tags import Cloud, Clouds, cloud_svg, cloud_text, write_taggings
from tests.tags import films

MUTO = rdflib.Namespace("http://purl.org/muto/core#")
TAGGINGS = [("a", 1, "dark"), ("b", 1, "Dark"), ("a", 1, "rain"), ("a", 2, "dark")]


@pytest.fixture(scope="module")
def clouds():
    return Clouds(films.corpus(TAGGINGS, [("c", 1, 5), ("c", 3, 4), ("c", 2, 1)]))


def test_a_film_shows_its_tags_or_else_its_attributes(clouds):
    assert clouds.film(1) == Cloud("Blade Runner (1982)", "everyone's tags", {"dark": 2, "rain": 1})
    assert list(clouds.film(4).weights) == ["cyberpunk films", "science fiction films"]
    assert clouds.film(1, attributes=True).weights == clouds.film(4).weights
    assert cloud_text(clouds.film(5)).endswith("(empty)")
    with pytest.raises(InputError):
        clouds.film(6)


def test_a_user_shows_their_tags_or_else_their_films(clouds):
    assert clouds.user("a", 1).weights == {"dark": 2}
    expected = {"western films": 1 / 2, "dark": 1 / 5**0.5, "rain": 0.5 / 5**0.5}
    assert clouds.user("c").weights == pytest.approx(expected)


def test_all_clouds_as_a_table(clouds):
    table = clouds.to_frame()
    assert table[table["item"] == "1"][["tag", "source"]].to_numpy().tolist() == [
        ["dark", "tags"],
        ["rain", "tags"],
        ["cyberpunk films", "attributes"],
        ["science fiction films", "attributes"],
    ]


@given(st.dictionaries(st.text(min_size=1, max_size=90), st.floats(0.01, 100), max_size=30))
def test_the_picture_is_well_formed_and_no_words_overlap(weights):
    root = ElementTree.fromstring(cloud_svg(Cloud("<script>", "&", weights)))
    words = [word for word in root if word.get("textLength")]
    assert len(words) == len(weights)
    boxes = [[float(word.get(name)) for name in ("x", "y", "textLength")] for word in words]
    assert all(0 <= x <= x + width <= 720 and y < float(root.get("height")) for x, y, width in boxes)
    for one, other in combinations(sorted(boxes), 2):
        assert one[1] != other[1] or one[0] + one[2] <= other[0]


def test_tags_stay_text():
    cloud = Cloud("\x1b[2J", "tags", {"<script>\x1b[31m": 1})
    assert "\x1b" not in cloud_text(cloud) + cloud_svg(cloud)
    assert "<script" not in cloud_svg(cloud)


@pytest.mark.parametrize("name", ["tags.nt", "tags.ttl", "tags.jsonld"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_taggings_come_back_from_rdf(tmp_path, name):
    taggings = {
        ("a b", "1", "Cyberpunk"),
        ("a b", "1", 'say "hi" \\ <x>'),
        ("c", "1", "007"),
        ("c", "2", "NA"),
    }
    write_taggings(films.corpus(sorted(taggings)), tmp_path / name)
    graph = rdflib.Graph().parse(tmp_path / name)
    found = {
        (
            graph.value(tagging, MUTO.hasCreator).split(":")[-1].replace("%20", " "),
            graph.value(tagging, MUTO.taggedResource).split(":")[-1],
            graph.value(tag, MUTO.tagLabel).toPython(),
        )
        for tagging, tag in graph.subject_objects(MUTO.hasTag)
    }
    assert found == taggings
    [(tag, concept)] = graph.subject_objects(MUTO.autoMeaning)
    assert (str(graph.value(tag, MUTO.tagLabel)), concept[-15:]) == ("Cyberpunk", "Cyberpunk_films")
