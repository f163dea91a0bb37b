import networkx as nx
import pytest
import rdflib
from rdflib.namespace import DCTERMS, SKOS

from benchmarks.generate import DataSizes, generate
from cinetaxa.datasets.sample import write_sample
from cinetaxa.datasets.sample.facts import read_facts
from tests.datasets.folders import read

DBR = rdflib.Namespace("http://dbpedia.org/resource/")


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder)
    return folder


def test_the_sample_is_the_same_every_time(sample, tmp_path):
    write_sample(tmp_path)
    assert contents(tmp_path) == contents(sample)


def test_the_sample_loads_cleanly_and_user_1_likes_science_fiction(sample, caplog):
    dataset = read(sample / "films")
    assert dataset.edition == "custom"
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    assert "simulated" in (sample / "films" / "README.md").read_text()
    liked = dataset.ratings.query("user == '1' and rating >= 4").merge(dataset.items, on="item")
    assert liked["genres"].tail(8).str.contains("Sci-Fi").mean() > 0.7


def test_the_hierarchy_has_the_faults_of_a_real_one(sample):
    graph = rdflib.Graph()
    for file in sample.glob("*/*.nt"):
        graph.parse(file)
    up = nx.DiGraph(list(graph.subject_objects(SKOS.broader)))
    assert (DBR.Blade_Runner, DCTERMS.subject, DBR["Category:Cyberpunk_films"]) in graph
    assert set(up[DBR["Category:Cyberpunk_films"]]) > {DBR["Category:Science_fiction_films"]}
    assert len(list(nx.simple_cycles(up))) == 1
    orphans = set(graph.objects(None, DCTERMS.subject)) - nx.ancestors(up, DBR["Category:Film"])
    assert orphans == {DBR["Category:Road_movies"]}


def test_the_facts_refer_to_each_other():
    facts = read_facts()
    themes = {theme for film in facts.films for theme in film.themes}
    filed = {name for genre in facts.genres.values() for name in genre.categories}
    pages = [film.page for film in facts.films if film.page]
    assert themes <= filed <= set(facts.categories)
    assert set(facts.redirects.values()) <= set(pages)
    assert len(set(pages)) == len(pages)


def test_generated_data(tmp_path):
    shape = generate(tmp_path / "a", 0.02)
    generate(tmp_path / "b", 0.02)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    dataset = read(tmp_path / "a" / "films")
    users = dataset.ratings["user"].nunique()
    assert DataSizes(len(dataset.ratings), users, len(dataset.items), len(dataset.taggings)) == shape
    assert DataSizes.of(32) == DataSizes(32_000_000, 200_948, 87_585, 2_000_072)


def test_generated_films_can_be_linked(cli, tmp_path):
    shape = generate(tmp_path, 0.01)
    assert cli("link", "films", "--to", "dbpedia", "--source", "dbpedia", "--output", "links.tsv").code == 0
    assert len((tmp_path / "links.tsv").read_text().splitlines()) > 0.85 * shape.films
