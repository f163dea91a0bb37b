import pytest

from cinetaxa.datasets import load_dataset, write_sample
from cinetaxa.dumps import slice_dumps
from cinetaxa.errors import InputError
from cinetaxa.linking import link, read_film_facts
from cinetaxa.sparql import Access, open_source
from cinetaxa.taxonomy import load_recipe
from tests.linking.graphs import DBO, DBR, LABEL, catalogue, fact, film, linked, names, source_of
from tests.sparql.fault_server import FaultServer

GRAPH = (
    film("Alien", 1979, abstract="Alien is a 1979 film.")
    + film("Up", 2009)
    + fact(DBR + "Alien", DBO + "description", "1979 film by Ridley Scott", "@en")
    + fact(DBR + "Up", DBO + "description", "2009 film by Pete Docter", "@en")
    + fact(DBR + "Alien", DBO + "director", DBR + "Scott")
    + fact(DBR + "Scott", LABEL, "Ridley Scott", "@en")
    + fact(DBR + "Scott", DBO + "nationality", DBR + "UK")
    + fact(DBR + "UK", LABEL, "United Kingdom", "@en")
    + fact(DBR + "UK", LABEL, "Grossbritannien", "@de")
    + fact(DBR + "UK", DBO + "capital", DBR + "London")
    + fact(DBR + "Up", DBO + "productionCompany", DBR + "Pixar")
    + fact(DBR + "Up", "http://dbpedia.org/property/language", "English", "@en")
    + fact(DBR + "A_singer", DBO + "nationality", DBR + "UK")
)


def own(folder, text):
    (folder / "own.toml").write_text('extends = "dbpedia"\n' + text)
    return load_recipe(folder / "own.toml")


def tables(folder, recipe, graph=GRAPH):
    with source_of(folder, graph) as source:
        links = link(catalogue("Alien (1979)", "Up (2009)"), recipe, source).links
        return [table.to_numpy().tolist() for table in read_film_facts(recipe, source, links)]


def test_text_that_repeats_an_iri_is_no_second_fact(tmp_path):
    graph = GRAPH + "".join(
        fact(DBR + "Up", "http://dbpedia.org/property/studio", text, "@en") for text in ("Pixar", "Disney")
    )
    facts = tables(tmp_path, load_recipe("dbpedia"), graph)[2]
    assert [row[2] for row in facts if row[1] == "studio"] == ["urn:cinetaxa:value:Disney", DBR + "Pixar"]


def test_people_abstracts_and_facts(tmp_path):
    people, abstracts, facts = tables(tmp_path, load_recipe("dbpedia"))
    assert people == [["1", "director", DBR + "Scott", "Ridley Scott"]]
    assert abstracts == [
        ["1", "Alien is a 1979 film.", "abstract"],
        ["2", "2009 film by Pete Docter", "description"],
    ]
    assert facts == [
        ["1", "director.country", DBR + "UK", "United Kingdom"],
        ["2", "language", "urn:cinetaxa:value:English", "English"],
        ["2", "studio", DBR + "Pixar", "Pixar"],
    ]


@pytest.mark.parametrize(
    "entry",
    [
        '"home.city" = "dbo:director/dbo:nationality/dbo:capital"',
        f'home.city = ["dbo:director", "{DBO}nationality", "<{DBO}capital>"]',
        f'home.city = "dbo:writer | dbo:director / {DBO}nationality / dbo:capital"',
    ],
)
def test_a_relation_needs_no_query_and_reaches_the_slice(tmp_path, entry):
    recipe = own(tmp_path, f"[facts]\nstudio = false\nlanguage = false\n{entry}")
    whole = tables(tmp_path, recipe)
    assert [row[1:3] for row in whole[2]] == [["director.country", DBR + "UK"], ["home.city", DBR + "London"]]
    slice_dumps([tmp_path / "graph.nt"], recipe, tmp_path / "slice.nt")
    kept = (tmp_path / "slice.nt").read_text()
    assert tables(tmp_path, recipe, kept) == whole
    assert not any(word in kept for word in ("singer", "Pixar", "Grossbritannien"))
    assert recipe.with_options(max_depth=3).facts == recipe.facts


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('studio = "xy:z"', r"studio: 'xy:z' is no full IRI"),
        ('studio = "dbo:a dbo:b"', "studio: write a predicate"),
        ("studio = 3", "studio: write a predicate"),
        ("studio = []", "studio: a relation has 1 to 4 hops"),
        ('studio = "dbo:a>}"', "not a valid IRI"),
        ('"a b" = "dbo:a"', "cannot name a relation"),
    ],
)
def test_a_bad_relation_is_named(tmp_path, entry, cause):
    with pytest.raises(InputError, match=f"own.toml: facts: .*{cause}"):
        own(tmp_path, f"[facts]\n{entry}")


def test_a_folder_of_one_query_inherits_the_others(tmp_path):
    (tmp_path / "link").mkdir()
    query = (
        f"# key: ?film\nSELECT DISTINCT ?film ?maker {{ VALUES ?film {{ }} ?film <{DBO}director> ?maker }}"
    )
    (tmp_path / "link" / "people.rq").write_text(query)
    recipe = own(tmp_path, 'link.queries = "link"')
    people, abstracts, _ = tables(tmp_path, recipe)
    assert people == [["1", "maker", DBR + "Scott", "Ridley Scott"]]
    assert (len(abstracts), recipe.link.prefix) == (2, "dbr")


def test_a_description_gives_the_year(tmp_path):
    graph = film("Heat") + fact(
        DBR + "Heat", DBO + "description", "1986 American film by Dick Richards", "@en"
    )
    assert names(linked(tmp_path, graph, "Heat (1995)")) == {}
    assert linked(tmp_path, graph, "Heat (1986)").links["evidence"].tolist() == ["title; year"]


def test_the_sample_has_facts(tmp_path):
    write_sample(tmp_path)
    items = load_dataset(tmp_path / "films", downloads=tmp_path, ratings=False).items
    found = {}
    for recipe in map(load_recipe, ["dbpedia", "freebase"]):
        with open_source([tmp_path / recipe.name], Access(tmp_path / "cache")) as source:
            facts = read_film_facts(recipe, source, link(items, recipe, source).links).facts
        found[recipe.name] = facts["relation"].value_counts().to_dict()
    assert found["freebase"] == {"studio": 20, "series": 12, "award": 8}
    assert (found["dbpedia"]["studio"], found["dbpedia"]["sequel"]) == (20, 7)


def test_a_slice_of_abstracts_stands_beside_an_endpoint(tmp_path):
    (tmp_path / "old.nt").write_text(film("Up", abstract="Up is a 2009 film."))
    slice_dumps([tmp_path / "old.nt"], "dbpedia", tmp_path / "abstracts.nt")
    recipe = load_recipe("dbpedia")
    with (
        FaultServer(GRAPH) as server,
        open_source([server.url, tmp_path / "abstracts.nt"], Access(tmp_path)) as both,
    ):
        abstracts = read_film_facts(recipe, both, link(catalogue("Up (2009)"), recipe, both).links).abstracts
    assert abstracts.to_numpy().tolist() == [["1", "Up is a 2009 film.", "abstract"]]
