"""Linking to a source that is too large to list."""

import random
import re

import pytest

from cinetaxa.dumps import slice_dumps
from cinetaxa.errors import InputError
from cinetaxa.linking import link
from cinetaxa.linking.candidates import finder
from cinetaxa.linking.reading.catalogue import read_catalogue
from cinetaxa.sparql import Access, open_source
from cinetaxa.taxonomy import load_recipe
from tests.linking.graphs import (
    DBR,
    FB,
    LABEL,
    WD,
    WDT,
    catalogue,
    fact,
    film,
    linked,
    names,
    redirect,
    topic,
)
from tests.sparql.fault_server import FaultServer
from tests.sparql.oxigraph import oxigraph as oxigraph
from tests.sparql.virtuoso import virtuoso as virtuoso

# The catalogue's title, and the source's title and year.
FILMS = [
    ("Matrix, The (1999)", "The Matrix", 1999),
    ("Heat (1995)", "Heat (1995 film)", 1995),
    ("Underworld (1997)", "Underworld (1996 film)", 1996),
    ("Good Fellas (1990)", "Goodfellas", 1990),
    ("Amelie (2001)", "Amélie", 2001),
    ("Léon (1994)", "Léon", 1994),
    ("What About Bob? (1991)", "What About Bob?", 1991),
    ("Shawshank Redemtion, The (1994)", "The Shawshank Redemption", 1994),
    ("Dr. Strangelove (1963)", "Dr. Strangelove or: How I Learned to Love the Bomb", 1963),
    ("Bram Stoker's Dracula (1992)", "Dracula (1992 film)", 1992),
    ("Twelve Monkeys (1995)", "12 Monkeys", 1995),
    ('Say "Cheese" \\ } Forever (1980)', "Say Cheese Forever", 1980),
    ("Chinatown", "Chinatown (1974 film)", 1974),
]
OTHERS = [("", "Heat (1986 film)", 1986), ("", "The Shawshank Legacy", 1950)]


def page(title):
    return title.replace(" ", "_").replace("?", "%3F")


def item(number, title, year):
    text = fact(f"{WD}Q{number}", WDT + "P31", WD + "Q11424")
    date = f"{year}-01-01T00:00:00Z", "^^<http://www.w3.org/2001/XMLSchema#dateTime>"
    return text + fact(f"{WD}Q{number}", LABEL, title, "@en") + fact(f"{WD}Q{number}", WDT + "P577", *date)


def graph_of(to):
    rows = [(at, title, title.partition(" (")[0], year) for at, (_, title, year) in enumerate(FILMS + OTHERS)]
    if to == "dbpedia":
        return "".join(film(page(title), year, label=title) for _, title, _, year in rows)
    if to == "freebase":
        return "".join(topic(f"m.{at}", title, year) for at, _, title, year in rows)
    return "".join(item(at, title, year) for at, _, title, year in rows)


@pytest.fixture(autouse=True)
def no_source_is_small(monkeypatch):
    monkeypatch.setattr(finder, "SMALL_SOURCE", 0)


@pytest.mark.parametrize("engine", ["virtuoso", "oxigraph"])
@pytest.mark.parametrize("to", ["dbpedia", "freebase", "wikidata"])
def test_files_and_servers_find_the_same_films(request, tmp_path, to, engine):
    titles = [*(title for title, _, _ in FILMS), "No Such Picture (1990)"]
    expected = linked(tmp_path, graph_of(to), *titles, to=to)
    right = [
        page(title) if to == "dbpedia" else f"{'m.' if to == 'freebase' else 'Q'}{at}"
        for at, (_, title, _) in enumerate(FILMS)
    ]
    assert list(names(expected).values()) == right
    with open_source(
        [request.getfixturevalue(engine).load(tmp_path / "graph.nt")], Access(tmp_path)
    ) as source:
        found = link(catalogue(*titles), load_recipe(to), source)
    assert found.links.equals(expected.links) and found.unlinked.equals(expected.unlinked)
    assert found.choices == expected.choices
    assert source.requests <= 15


@pytest.mark.parametrize("engine", ["virtuoso", "oxigraph"])
@pytest.mark.parametrize(("letters", "count"), [("aeiou", 120), ("bd fg ", 300), ("aeiou", 700)])
def test_the_largest_searches_still_match(request, tmp_path, engine, letters, count):
    """Oxigraph matches nothing, and says nothing, if an expression is too large."""
    draw = random.Random(0)
    titles = sorted(
        {"".join(draw.choices(letters, k=7 if "a" in letters else 20)).strip() for _ in range(count)}
    )
    (tmp_path / "graph.nt").write_text(
        "".join(film(f"F{at}", 1990, label=text) for at, text in enumerate(titles))
    )
    with open_source(
        [request.getfixturevalue(engine).load(tmp_path / "graph.nt")], Access(tmp_path)
    ) as source:
        searcher = finder.CandidateFinder(load_recipe("dbpedia"), source)
        films = read_catalogue(catalogue(*(f"{title} (1990)" for title in titles)), {})
        searcher.widen(films)
    assert not searcher.is_complete and all(map(searcher.index.exact, films))


def test_a_new_film_with_a_likely_name_takes_three_requests(tmp_path):
    with FaultServer(graph_of("dbpedia")) as server, open_source([server.url], Access(tmp_path)) as source:
        taken = catalogue("Alien (1979)").assign(item="9", iri=DBR + "Alien")
        assert names(link(catalogue("Heat (1995)"), load_recipe("dbpedia"), source, taken=taken)) == {
            "1": "Heat_(1995_film)"
        }
    assert len(server.requests) == 3


def test_redirects_are_followed_and_other_pages_ignored(tmp_path):
    graph = (
        film("Seven_(1995_film)", 1995)
        + redirect("Se7en", "Seven_1995")
        + redirect("Seven_1995", "Seven_(1995_film)")
    )
    graph += fact(DBR + "Heat", LABEL, "Heat", "@en") + redirect("Casino", "Gambling")
    assert names(linked(tmp_path, graph, "Se7en (1995)", "Heat (1995)", "Casino (1995)")) == {
        "1": "Seven_(1995_film)"
    }


def test_wikidata_by_alias_sitelink_and_neutral_label(tmp_path):
    graph = item(1, "Seven", 1995) + fact(
        WD + "Q1", "http://www.w3.org/2004/02/skos/core#altLabel", "Se7en", "@en"
    )
    graph += item(2, "Vredens dag", 1943) + item(3, "Ran", 1985).replace("@en", "@mul")
    graph += f"<https://en.wikipedia.org/wiki/Wrath%27s_Day_(film)> <http://schema.org/about> <{WD}Q2> .\n"
    graph += item(4, "Heat", 1995).replace("Q11424", "Q482994")
    titles = "Se7en (1995)", "Wrath's Day (1943)", "Ran (1985)", "Heat (1995)"
    assert names(linked(tmp_path, graph, *titles, to="wikidata")) == {"1": "Q1", "2": "Q2", "3": "Q3"}


def test_an_override_finds_a_page_in_its_old_encoding(tmp_path):
    (tmp_path / "overrides.tsv").write_text("item\tiri\nMine (2001)\tdbr:Amélie_(film)\n", encoding="utf-8")
    graph = film("Am%C3%A9lie_%28film%29", 2001, label="Amélie (film)")
    found = linked(tmp_path, graph, "Mine (2001)", overrides=tmp_path / "overrides.tsv")
    assert names(found) == {"1": "Am%C3%A9lie_%28film%29"} and not found.links["warning"].any()


def test_a_source_with_other_names_is_listed(tmp_path):
    graph = "".join(film(f"Story_{n}", 1990) for n in range(100, 120)).replace(DBR, "http://example.org/")
    assert len(linked(tmp_path, graph, *(f"Story {n} (1990)" for n in range(100, 120))).links) == 20


def test_a_lookup_must_say_how_it_is_filled(tmp_path):
    (tmp_path / "link").mkdir()
    (tmp_path / "own.toml").write_text('extends = "freebase"\nlink.queries = "link"')
    text = load_recipe("freebase").query_files["link/names"].read_text()
    for comment, cause in ("", "add a comment"), ('# values: "{name}"@en', "may use {title} and {year}"):
        (tmp_path / "link/names.rq").write_text(re.sub("# values.*", comment, text))
        with pytest.raises(InputError, match=f"names.rq: .*{cause}"):
            linked(tmp_path, graph_of("freebase"), "Heat (1995)", to=tmp_path / "own.toml")


def test_wikidatas_queries_agree_on_the_classes_of_films():
    files = load_recipe("wikidata").query_files
    listed = {
        frozenset(re.findall(r"wd:Q\d+", files[f"link/{role}"].read_text()))
        for role in ("films", "names", "addresses", "search")
    }
    assert len(listed) == 1 and {"wd:Q11424", "wd:Q202866", "wd:Q25110269"} <= listed.pop()


@pytest.mark.parametrize("engine", ["slice", "virtuoso", "oxigraph"])
def test_the_dump_of_all_wikis_leads_to_wikidata(request, tmp_path, engine):
    same, copy = "http://www.w3.org/2002/07/owl#sameAs", "http://wikidata.dbpedia.org/resource/"
    dump, recipe = tmp_path / "dump.nt", load_recipe("dbpedia")
    dump.write_text(
        film("Heat", 1995, same_as=FB + "m.1")
        + film("Ran", 1985, same_as=WD + "Q2")
        + film("Big", 1988)
        + film("Up", 2009)
        + fact(copy + "Q3", same, DBR + "Big")
        + fact(copy + "Q1", same, DBR + "Heat")
        + fact(copy + "Q1", same, "http://de.dbpedia.org/resource/Heat")
        + fact(copy + "Q90", same, DBR + "Paris")
    )
    if engine == "slice":
        slice_dumps([dump], recipe, location := tmp_path / "slice.nt")
        assert location.read_text().count(same) == 4
    else:
        location = request.getfixturevalue(engine).load(dump)
    with open_source([location], Access(tmp_path)) as source:
        found = link(catalogue("Heat (1995)", "Ran (1985)", "Big (1988)", "Up (2009)"), recipe, source)
    assert {item: list(iris) for item, iris in found.same_as.items()} == {
        "1": [FB + "m.1", WD + "Q1"],
        "2": [WD + "Q2"],
        "3": [WD + "Q3"],
    }
