"""The linker uses what a row says: its kind, its original title, its ids and the words of its title."""

import json
from pathlib import Path

import pytest

from cinetaxa.linking import review
from cinetaxa.linking.candidates.finder import SMALL_SOURCE
from cinetaxa.linking.deciding import search
from cinetaxa.linking.deciding.shortlists import MAX_PAGES
from tests.linking.graphs import DBR, film, linked, names

GRAPH = "".join(
    [
        film("Happy_Valley_(film)", 2014) + film("Shogun_(TV_miniseries)", 1980),
        film("Dekalog", 1989, imdb="0092337") + film("Die_Hard", 1988, imdb="0095016"),
        film("Us_(2019_film)") + film("Borgman", 2013) + film("The_Strangler", 1964),
        film("The_Colour_of_Pomegranates", 1969) + film("Pulp_Fiction", 1994),
        film("Blade_Runner", 1982) + film("Wonder_Woman_(2017_film)") + film("Death_Race_2000", 1975),
        film("Heat_(1995_film)") + film("Heat_(1986_film)") + film("Death_Race_(2008_film)"),
        film("Dracula_2000", 2000) + film("Dracula_(2000_film)"),
    ]
)


@pytest.mark.parametrize(
    ("columns", "cells", "page"),
    [
        ("title,year,type", "Happy Valley,2014,TV Show", None),
        ("title,year,Title Type", "Happy Valley,2014,TV Episode", None),
        ("title,year,type", "Happy Valley,2014,Movie", "Happy_Valley_(film)"),
        ("title,year", "Happy Valley: Season 1,2014", None),
        ("title,year", "Happy Valley (TV Series),2014", None),
        ("title", "Happy Valley (2014-2023)", None),
        ("title,year,type", "Shogun,1980,TV Mini Series", "Shogun_(TV_miniseries)"),
        ("title,year,type", "Shogun,1980,Movie", None),
        ("title,year,type,imdb", "The Decalogue,1989,TV Mini Series,tt0092337", "Dekalog"),
        ("title,year,original_title", "Stirb langsam,1988,Die Hard", "Die_Hard"),
        ("title,year,imdb", "Stirb langsam,1988,tt0095016", "Die_Hard"),
        ("title,year,imdb", "Stirb langsam,1989,tt0095016", "Die_Hard"),
        ("title,imdb", "Stirb langsam,tt0095016", "Die_Hard"),
        ("title,imdb", ",tt0095016", "Die_Hard"),
        ("title,year", "Shameless (U.S.),2019", None),
        ("title,year", "The Borgias,2013", None),
        ("title,year", "The Stranger,1964", None),
        ("title,year", "The Color of Pomegranates,1969", "The_Colour_of_Pomegranates"),
        ("title,year", "Pulp Ficton,1994", "Pulp_Fiction"),
        ("title,year", "Blade Runner: The Final Cut,1982", "Blade_Runner"),
        ("title", "Blade Runner 2049", None),
        ("title", "Wonder Woman 1984", None),
        ("title", "Death Race 2000", "Death_Race_2000"),
        ("title", "Heat 1986", "Heat_(1986_film)"),
        ("title,year", "Heat 1995,1995", "Heat_(1995_film)"),
        ("title,year", "Dracula 2000,2000", "Dracula_2000"),
    ],
)
def test_a_row_is_linked_by_what_it_says(cli, columns, cells, page):
    Path("films.csv").write_text(f"id,{columns}\n1,{cells}\n")
    Path("graph.nt").write_text(GRAPH)
    links = json.loads(cli("link", "films.csv", "--source", "graph.nt", "--json").out)
    assert [(row["iri"], row["warning"]) for row in links] == ([(DBR + page, "")] if page else [])


def test_series_are_reviewed_last_and_an_edition_is_in_no_doubt(tmp_path):
    films = {"title": "Happy Valley (2014)", "kind": "series"}, "Alien", "Blade Runner: Director's Cut (1982)"
    rows = review(linked(tmp_path, GRAPH, *films))
    assert rows[["item", "reason"]].to_numpy().tolist() == [
        ["2", "no page has this title"],
        ["1", "a series, not a film"],
    ]


def test_an_id_of_another_title_is_flagged_if_a_page_has_the_title(tmp_path):
    found = linked(tmp_path, GRAPH, {"title": "Pulp Fiction", "imdb": "tt0095016"})
    assert names(found) == {"1": "Pulp_Fiction"} and "has another title" in found.links["warning"].item()


def test_a_link_does_not_depend_on_namesakes_in_the_rest_of_the_catalogue(tmp_path):
    graph = "".join(film(f"Twister_({year}_film)", year) for year in (1950, 1970, 1989))
    graph += "".join(film(f"Filler_{n}", 1900) for n in range(SMALL_SOURCE))
    alone = linked(tmp_path, graph, "Twister (1990)").links
    among = linked(tmp_path, graph, "Twister (1990)", "Twister (1950)", "Twister (1970)").links
    assert alone["iri"].item() == DBR + "Twister_(1989_film)" and alone.iloc[0, :3].equals(among.iloc[0, :3])


def test_namesakes_cost_a_bounded_number_of_comparisons(tmp_path, monkeypatch):
    compared, score_pair = [], search.score_pair
    monkeypatch.setattr(search, "score_pair", lambda *pair: compared.append(1) or score_pair(*pair))
    graph = "".join(film(f"H{n}", 2000, label="Hamlet", imdb=f"{n:07}") for n in range(1, 201))
    # The ids take all but one of the pages that a film without an id is compared with.
    known = sorted(range(1, 201), key=str)[: MAX_PAGES - 1]
    films = [{"title": "Hamlet (2000)", "imdb": f"tt{n:07}"} for n in known] + ["Hamlet (2000)"] * 50
    found = linked(tmp_path, graph, *films)
    assert list(names(found).values()) == [f"H{n}" for n in known]
    assert len(compared) <= 2 * (MAX_PAGES + 1) * len(films)
