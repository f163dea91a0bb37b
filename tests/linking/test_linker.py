import pytest

from cinetaxa.errors import InputError
from cinetaxa.linking import Linking, link
from cinetaxa.sparql import Access, open_source
from cinetaxa.taxonomy import load_recipe
from tests.linking.graphs import (
    DBO,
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
    source_of,
    topic,
)
from tests.sparql.virtuoso import virtuoso  # noqa: F401

GRAPH = "".join(
    [
        film("Roman_Holiday", 1953),
        film("Roman_Holiday_(1987_film)"),
        film("La_Cité_des_enfants_perdus", 1995),
        film("Seven_(1995_film)", imdb="0114369", same_as=WD + "Q190908"),
        film("The_Magnificent_Seven", 1960),
        film("Seven_Samurai", 1954),
        film("Alien_3", date="1992-05-22"),
        film("Fallen_Angels", abstract="Fallen Angels is a 1995 Hong Kong crime film."),
        redirect("Duoluo_Tianshi", "Do_lok_tin_si"),
        redirect("Do_lok_tin_si", "Fallen_Angels"),
        film("Am%C3%A9lie", 2001, label="Amélie"),
        film("Dr._Strangelove", 1964),
        film("Koyaanisqatsi", 1982),
        film("Funny_Games", 2007, abstract="Funny Games (also titled Funny Games U.S.) is a film."),
        film("Rocky_II", 1979),
        film("Aladdin_(1992_Disney_film)") + film("The_Castle_(1997_Austrian_film)"),
        film("Warlock", 1989) + redirect("Warlock_2", "Warlock"),
        film("The_Silence_of_the_Hams", 1994),
        film("Gloria_(1999_American_film)", 1999, "Crime_thriller_films"),
        film("Gloria_(1999_Portuguese_film)", 1999, "Comedy_films"),
        film("Ransom", 1996),
        fact(DBR + "Ransom", DBO + "wikiPageDisambiguates", DBR + "Ransom_(1956_film)"),
        film("The_Matrix_(franchise)", 1999),
    ]
)
CASES = {
    "Roman Holiday (1953)": "Roman_Holiday",
    "Roman Holiday (1987)": "Roman_Holiday_(1987_film)",
    "City of Lost Children, The (Cité des enfants perdus, La) (1995)": "La_Cité_des_enfants_perdus",
    "Se7en (a.k.a. Seven) (1995)": "Seven_(1995_film)",
    "Seven Samurai (The Magnificent Seven) (Shichinin no samurai) (1954)": "Seven_Samurai",
    "Alien³ (1992)": "Alien_3",
    "Duoluo tianshi (1995)": "Fallen_Angels",
    "Amelie, 2001": "Am%C3%A9lie",
    "Dr. Strangelove or: How I Learned to Stop Worrying and Love the Bomb (1963)": "Dr._Strangelove",
    "Koyanisqatsi (1982)": "Koyaanisqatsi",
    "Funny Games U.S. (2007)": "Funny_Games",
    "Magnificent Seven, The (2016)": None,
    "Aladdin (1992)": "Aladdin_(1992_Disney_film)",
    "Castle, The (1997)": None,
    "Rocky III (1979)": None,
    "Warlock II (1990)": None,
    "Silence of the Palace, The (1994)": None,
    "Gloria (1999)": None,
    "Ransom (1996)": None,
    "Matrix, The (1999)": None,
    "Roman Holiday": None,
    "": None,
}


@pytest.fixture(scope="module")
def linking(tmp_path_factory):
    return linked(tmp_path_factory.mktemp("linking"), GRAPH, *CASES)


@pytest.mark.parametrize(("number", "title"), list(enumerate(CASES, 1)))
def test_links_or_abstains(linking, number, title):
    assert names(linking).get(str(number)) == CASES[title]


def test_every_film_is_accounted_for(linking):
    assert sorted([*linking.links["title"], *linking.unlinked["title"]]) == sorted(CASES)
    first = linking.links.iloc[0]
    assert (first["evidence"], first["runner_up"]) == ("title; year", DBR + "Roman_Holiday_(1987_film)")
    reasons = linking.unlinked.set_index("title")["reason"]
    assert reasons["Magnificent Seven, The (2016)"] == "only a namesake of another year"
    assert reasons["Gloria (1999)"] == "several pages fit"
    assert list(linking.same_as["4"]) == [WD + "Q190908"]


def test_saved_linking_opens_unchanged(linking, tmp_path):
    linking.save(tmp_path)
    opened = Linking.open(tmp_path)
    assert opened.links.equals(linking.links) and opened.unlinked.equals(linking.unlinked)
    assert opened.same_as == linking.same_as


@pytest.mark.parametrize(
    ("title", "graph"),
    [
        ("Slay Jill: Vol. 1 (2003)", film("Slay_Jill:_Volume_2", 2003)),
        ("Long Winter Campaign Part III, The (2003)", film("The_Long_Winter_Campaign_Part_II", 2003)),
        ("Great Marmalade Robbery, The (2003)", film("The_Great_Marmalade_Robbery_2", 2003)),
        ("Moon Bakers II (2003)", film("Moon_Bakers", 2003) + redirect("Moon_Bakers_II", "Moon_Bakers")),
        ("Vampire Dentist: Resurrection (2004)", film("Vampire_Dentist", 2003)),
        ("Laser Nuns (2003)", film("Laser_Nuns:_The_Reckoning", 2004)),
        ("Nine Ronin (The Splendid Nine) (1954)", film("The_Splendid_Nine", 1956)),
        ("Silver Creek (2008)", film("Silver_Creek", None, "1950s_Western_films")),
    ],
    ids=range(8),
)
def test_a_sequel_or_remake_does_not_stand_in_for_an_absent_page(tmp_path, title, graph):
    assert names(linked(tmp_path, graph, title)) == {}


def test_three_redirects_in_a_row_and_a_decade_are_enough(tmp_path):
    graph = film("Zorvan", 1999) + redirect("A", "Zorvan") + redirect("B", "A") + redirect("Old_Name", "B")
    graph += film("Silver_Creek", None, "1950s_Western_films")
    found = linked(tmp_path, graph, "Old Name (1999)", "Silver Creek (1957)")
    assert names(found) == {"1": "Zorvan", "2": "Silver_Creek"}


def test_a_page_does_not_win_by_listing_every_genre(tmp_path):
    every = [f"{genre}_films" for genre in ("Comedy", "Drama", "War", "Horror", "Western", "Crime")]
    graph = film("Fen_(1999_American_film)", 1999, *every) + film("Fen_(1999_British_film)", 1999, every[0])
    assert names(linked(tmp_path, graph, {"title": "Fen (1999)", "genres": "Comedy|Drama"})) == {}


def test_genres_break_a_tie(tmp_path):
    found = linked(tmp_path, GRAPH, {"title": "Gloria (1999)", "genres": "Drama|Thriller"})
    assert names(found) == {"1": "Gloria_(1999_American_film)"}


def test_a_page_does_not_win_by_having_more_facts(tmp_path):
    rich = film("Gloria_(1999_American_film)", 1999, "Thriller_films", imdb="1", same_as=WD + "Q1")
    graph = rich + film("Gloria_(1999_British_film)", 1999)
    found = linked(tmp_path, graph, {"title": "Gloria (1999)", "genres": "Thriller"})
    assert found.links.empty and found.unlinked["confidence"].item() == pytest.approx(0.5, abs=0.01)


def test_only_one_film_listed_twice_shares_a_page(tmp_path):
    graph = film("Chasing_Amy", 1997) + film("Hamlet_(1990_film)") + film("Emma_(1996_film)")
    emmas = [{"title": "Emma (1996)", "imdb": imdb} for imdb in ("tt0116191", "tt0118308")]
    found = linked(tmp_path, graph, *["Chasing Amy (1997)"] * 2, "Hamlet (1991)", "Hamlet (1990)", *emmas)
    assert names(found) == {"1": "Chasing_Amy", "2": "Chasing_Amy", "4": "Hamlet_(1990_film)"}
    assert found.unlinked["reason"].iloc[0] == "the page fits item 4 too"


def test_an_id_decides_between_namesakes_and_finds_a_retitled_film(tmp_path):
    graph = film("Emma_(1996_film)", imdb="0116191") + film("Emma_(1996_TV_film)", imdb="0118308")
    graph += film("Mr._Arkadin", 1955, imdb="0048393")
    films = (
        {"title": "Emma (1996)", "imdb": "tt0118308"},
        {"title": "Confidential Report (1955)", "imdb": "48393"},
    )
    found = linked(tmp_path, graph, *films)
    assert names(found) == {"1": "Emma_(1996_TV_film)", "2": "Mr._Arkadin"}
    assert [bool(warning) for warning in found.links["warning"]] == [False, False]


@pytest.mark.parametrize("wrong", [("Speed_2", 1994), ("Speed_(1936_film)", 1936), ("Casablanca", 1942)])
def test_a_wrong_id_loses_to_plain_evidence_aloud(tmp_path, caplog, wrong):
    graph = film("Speed_(1994_film)") + film(*wrong, imdb="0111257")
    found = linked(tmp_path, graph, {"title": "Speed (1994)", "imdb": "tt0111257"})
    assert names(found) == {"1": "Speed_(1994_film)"}
    assert wrong[0] in found.links["warning"].item() and wrong[0] in caplog.text


def test_an_id_alone_does_not_link_to_another_title_of_another_time(tmp_path):
    found = linked(tmp_path, film("Casablanca", 1942, imdb="7"), {"title": "Speed (1994)", "imdb": "tt7"})
    assert found.links.empty and "is a film of 1942" in found.unlinked["warning"].item()


def test_freebase_follows_the_same_rules_and_takes_same_as(tmp_path):
    graph = topic("m.1", "Gloria", 1999, "Thriller") + topic("m.2", "Gloria", 1999, "Comedy")
    graph += topic("m.3", "Emma", 1996) + topic("m.4", "Emma", 1996) + topic("m.5", "Heat", 1995)
    films = {"title": "Gloria (1999)", "genres": "Comedy"}, "Emma (1996)", "Heat (1972)"
    found = linked(tmp_path, graph, *films, to="freebase", known={"2": [FB + "m.4", WD + "Q1"]})
    assert names(found) == {"1": "m.2", "2": "m.4"}


WIKIDATA = "".join(
    [
        fact(WD + "Q1", WDT + "P136", WD + "Q100"),
        fact(WD + "Q2", WDT + "P345", "tt0078748") + fact(WD + "Q2", LABEL, "Alien", "@mul"),
        fact(WD + "Q3", WDT + "P4947", "78"),
        fact(WD + "Q4", "http://www.w3.org/2002/07/owl#sameAs", WD + "Q5"),
        fact(WD + "Q5", WDT + "P136", WD + "Q100"),
    ]
)
BY_ID = {"title": "Alien (1979)", "imdb": "tt0078748"}, {"title": "Blade Runner (1982)", "tmdb": "78"}


def test_wikidata_is_reached_by_ids_and_same_as(tmp_path):
    known = {"1": {WD + "Q1": 0.9}, "4": [WD + "Q4"], "5": [WD + "Q404"]}
    films = "Heat (1995)", *BY_ID, "Ran (1985)", "Big (1988)"
    found = linked(tmp_path, WIKIDATA, *films, to="wikidata", known=known)
    assert names(found) == {"1": "Q1", "2": "Q2", "3": "Q3", "4": "Q5"}
    assert 0.85 < found.links["confidence"].iloc[0] <= 0.9


def test_wikidata_is_reached_through_dbpedia_in_the_same_source(tmp_path):
    graph = WIKIDATA + film("Heat", 1995, same_as=WD + "Q1") + film("Ran", 1985)
    assert names(linked(tmp_path, graph, "Heat (1995)", "Ran (1985)", to="wikidata")) == {"1": "Q1"}


@pytest.mark.parametrize("to", ["dbpedia", "freebase", "wikidata"])
def test_a_source_without_films_is_an_error(tmp_path, to):
    with pytest.raises(InputError, match="holds no films"):
        linked(tmp_path, fact(DBR + "Paris", LABEL, "Paris", "@en"), "Alien (1979)", to=to)


@pytest.mark.parametrize("to", ["dbpedia", "freebase", "wikidata"])
def test_virtuoso_gives_the_same_bytes(virtuoso, tmp_path, to):  # noqa: F811
    many = [f"Ōkami_{number}_–_狼" for number in range(130)]
    graph = GRAPH + WIKIDATA + topic("m.1", "Amélie", 2001, "Comedy")
    graph += "".join(film(name, 2000, "Drama_films") + redirect(f"Old_{name}", name) for name in many)
    titles = [f"{name.replace('_', ' ')} (2000)" for name in many]
    items, recipe = catalogue(*CASES, *BY_ID, *titles), load_recipe(to)
    with source_of(tmp_path, graph) as source:
        local = link(items, recipe, source)
    with open_source([virtuoso.load(tmp_path / "graph.nt")], Access(tmp_path / "cache")) as source:
        link(items, recipe, source).save(tmp_path / "remote")
    local.save(tmp_path / "local")
    assert len(local.links) == {"dbpedia": 142, "freebase": 1, "wikidata": 2}[to]
    assert (tmp_path / "local/linking.json").read_bytes() == (tmp_path / "remote/linking.json").read_bytes()
