"""A source that cinetaxa has never heard of needs only a recipe and queries."""

import shutil

import pytest

from cinetaxa.errors import InputError
from cinetaxa.linking import (
    Linking,
    Override,
    audit,
    linker_inputs,
    set_overrides,
    write_links,
)
from cinetaxa.linking.overrides.file import read_overrides
from cinetaxa.taxonomy import load_recipe
from tests.linking.graphs import DBR, LABEL, catalogue, fact, film, linked, names, source_of

ID = "http://data.example.org/film/"
PAGE = "https://www.example.org/films/"
BASE = 'roots = ["urn:x:root"]\nqueries.children = "dbpedia/children.rq"\n'
RECIPE = rf"""{BASE}
[link]
queries = "link"
namespace = "{ID}"
prefix = "ex"
spellings = [{{ pattern = 'https://www\.example\.org/films/(\d+).*', iri = '{ID}\1' }}]
"""
FILMS = "Alien (1979)", "Heat (1995)", "Shuffled (1985)"
GRAPH = "".join(
    fact(f"{ID}{number}", LABEL, label)
    for number, label in enumerate(["Alien (1979 film)", "Heat (1995 film)", "Ran (1985 film)"], 11)
)


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "link").mkdir()
    query = f"# key: ?film\nSELECT DISTINCT ?film ?title WHERE {{ ?film <{LABEL}> ?title }}\n"
    (tmp_path / "link/films.rq").write_text(query)
    (tmp_path / "archive.toml").write_text(RECIPE)
    return tmp_path / "archive.toml"


@pytest.mark.parametrize("address", [PAGE + "13/ran?tab=cast", "ex:13", f"<{ID}13>"])
def test_links_and_overrides_in_any_spelling(tmp_path, recipe, address, caplog):
    path = tmp_path / "overrides.tsv"
    path.write_text(f"item\tiri\n3\t{address}\n1\tdbr:Aliens\n")
    found = linked(tmp_path, GRAPH, *FILMS, to=recipe, overrides=path)
    assert found.links["iri"].tolist() == [ID + "11", ID + "12", ID + "13"]
    assert "not applied" not in caplog.text


def test_an_override_belongs_to_the_source_of_its_address(tmp_path, recipe):
    path, own = tmp_path / "overrides.tsv", load_recipe(recipe)
    for iri in "dbr:Ran", PAGE + "12", "ex:13":
        set_overrides(path, [Override("3", "link", iri)], own)
    assert [override.iri for override in read_overrides(path).values()] == [DBR + "Ran", ID + "13"]
    set_overrides(path, [Override("3", "unset", source="archive")], own)
    assert [override.iri for override in read_overrides(path).values()] == [DBR + "Ran"]
    with pytest.raises(InputError, match="not an IRI"):
        set_overrides(path, [Override("3", "link", "ex:13")])


def test_stored_links_keep_their_prefix_for_sssom(tmp_path, recipe):
    linked(tmp_path, GRAPH, *FILMS, to=recipe).save(tmp_path)
    write_links(Linking.open(tmp_path), catalogue(*FILMS), "archive", tmp_path / "links.sssom.tsv")
    text = (tmp_path / "links.sssom.tsv").read_text()
    assert f'#  ex: "{ID}"\n' in text and "\tex:11\t" in text


@pytest.mark.parametrize("header", ["", "item,archive uri\n"])
def test_audit(tmp_path, recipe, header):
    (tmp_path / "map.csv").write_text(f"{header}1,ex:11\n2,{PAGE}99\n")
    with source_of(tmp_path, GRAPH) as source:
        report = audit(tmp_path / "map.csv", load_recipe(recipe), source, catalogue(*FILMS))
    assert report.findings[["iri", "problem", "fix"]].to_numpy().tolist() == [
        [ID + "99", "missing page", ID + "12"]
    ]


def test_a_recipe_without_iri_rules_has_the_bundled_ones(tmp_path):
    (tmp_path / "mine.toml").write_text(BASE + 'link.queries = "wikidata/link"')
    (tmp_path / "overrides.tsv").write_text("item\tiri\n2\thttps://www.wikidata.org/wiki/Q2\n")
    entity = "http://www.wikidata.org/entity/"
    graph = film("Alien", 1979, same_as=entity + "Q1")
    graph += fact(entity + "Q1", LABEL, "Alien", "@en") + fact(entity + "Q2", LABEL, "Ran", "@en")
    found = linked(tmp_path, graph, *FILMS, to=tmp_path / "mine.toml", overrides=tmp_path / "overrides.tsv")
    assert names(found) == {"1": "Q1", "2": "Q2"}


def test_extending_a_recipe_with_other_queries_does_not_claim_its_overrides(tmp_path, recipe):
    recipe.write_text('extends = "dbpedia"\nlink.queries = "link"')
    (tmp_path / "overrides.tsv").write_text("item\tiri\n1\tdbr:Aliens\n")
    found = linked(tmp_path, GRAPH, *FILMS, to=recipe, overrides=tmp_path / "overrides.tsv")
    assert found.links["iri"].tolist() == [ID + "11", ID + "12"]


def test_the_stage_key_follows_what_linking_reads_and_nothing_else(tmp_path, recipe):
    def key(text):
        recipe.write_text(text)
        return linker_inputs(load_recipe(recipe))

    before = key(RECIPE)
    shutil.copytree(tmp_path / "link", tmp_path / "moved")
    assert before == key("max_depth = 2\n" + RECIPE.replace('"link"', '"moved"'))
    assert before != key(RECIPE.replace("films/", "movies/"))
    (tmp_path / "link/films.rq").rename(tmp_path / "link/pages.rq")
    assert len({before, key(RECIPE), key(RECIPE + 'through = "freebase"')}) == 3
