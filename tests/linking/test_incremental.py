"""Linking only some films of a catalogue, and merging the result into the links of the others."""

import pandas as pd
import pytest

from cinetaxa.linking import Linking, link, overridden_items
from cinetaxa.taxonomy import load_recipe
from tests.linking.graphs import DBR, FB, LABEL, WD, catalogue, fact, film, linked, names, source_of

GRAPH = film("Heat", 1995, same_as=WD + "Q1") + film("Alien", 1979, same_as=WD + "Q2") + film("Ran", 1985)
TAKEN = pd.DataFrame([{"item": "old", "title": "Heat (1995)", "iri": DBR + "Heat"}])


def test_a_taken_page_goes_only_to_the_same_film_listed_twice(tmp_path):
    assert names(linked(tmp_path, GRAPH, "Heat (1996)")) == {"1": "Heat"}
    found = linked(tmp_path, GRAPH, "Heat (1996)", "Heat (1995)", "Ran (1985)", taken=TAKEN)
    assert names(found) == {"2": "Heat", "3": "Ran"}
    assert found.unlinked["reason"].tolist() == ["the page fits item old too"]


def test_a_relinked_film_does_not_bar_itself(tmp_path):
    assert names(linked(tmp_path, GRAPH, {"item": "old", "title": "Heat (1996)"}, taken=TAKEN)) == {
        "old": "Heat"
    }


def test_the_other_films_cost_no_query_and_their_overrides_no_warning(tmp_path, caplog, monkeypatch):
    (tmp_path / "overrides.tsv").write_text("item\tiri\nold\tdbr:Heat\n")
    asked = set()
    with source_of(tmp_path, GRAPH) as source:
        select = source.select

        def recording(query, iris=None):
            iris = None if iris is None else list(iris)
            asked.update(iris if iris and "alias" not in query.columns else ())
            return select(query, iris)

        monkeypatch.setattr(source, "select", recording)
        recipe = load_recipe("dbpedia")
        link(catalogue("Ran (1985)"), recipe, source, overrides=tmp_path / "overrides.tsv", taken=TAKEN)
    assert asked == {DBR + "Ran", DBR + "Ran_(film)", DBR + "Ran_(1985_film)"} and not caplog.text


def test_new_films_that_a_source_lacks_are_no_error(tmp_path):
    found = linked(tmp_path, fact(WD + "Q1", LABEL, "Heat"), "Ran (1985)", to="wikidata", taken=TAKEN)
    assert found.unlinked["item"].tolist() == ["1"]


@pytest.mark.parametrize("new", [[], [0], [1, 2], [0, 1, 2, 3]])
def test_merging_gives_the_bytes_of_linking_all_at_once(tmp_path, new):
    items, recipe = (
        catalogue("Alien (1979)", "Lost (2001)", "Heat (1995)", "Ran (1985)"),
        load_recipe("dbpedia"),
    )
    earlier = pd.concat([items, catalogue({"item": "gone", "title": "Heat (1995)"})], ignore_index=True)
    earlier.loc[new, "title"] = "Alien (1979)"
    with source_of(tmp_path, GRAPH) as source:
        link(items, recipe, source).save(tmp_path / "whole")
        older, newer = link(earlier.iloc[::-1], recipe, source), link(items.iloc[new], recipe, source)
    older.merged(newer, items).save(tmp_path / "merged")
    assert (tmp_path / "merged/linking.json").read_text() == (tmp_path / "whole/linking.json").read_text()


def test_unanswered_films_are_unlinked_for_the_reason_given(tmp_path):
    items = catalogue("Heat (1995)", "Alien (1979)")
    linked(tmp_path, GRAPH, "Heat (1995)").merged(Linking.unanswered(items[1:], "offline"), items).save(
        tmp_path
    )
    found = Linking.open(tmp_path)
    assert names(found) == {"1": "Heat"}
    assert found.unlinked.to_numpy().tolist() == [["2", "offline", "Alien (1979)", "", 0.0, "", ""]]


def test_overridden_items_change_only_with_the_decisions_for_that_source(tmp_path):
    def hashes(*lines):
        path = tmp_path / "overrides.csv"
        path.write_text("\n".join(["item,action,iri,source,note", *lines]))
        return overridden_items(path, load_recipe("dbpedia"), catalogue(*"abcd"))

    before = hashes(
        "1,link,dbr:Heat,,", "2,never,,,", f"3,link,{FB}m.1,,", "4,never,,freebase,", "9,never,,,"
    )
    assert list(before) == ["1", "2"]
    assert hashes("2,never,,,why", "1,link,https://en.wikipedia.org/wiki/Heat,,") == before
    after = hashes("1,link,dbr:Ran,,", "2,never,,,")
    assert after["1"] != before["1"] and after["2"] == before["2"]
    assert overridden_items(tmp_path / "absent.tsv", load_recipe("dbpedia"), catalogue("a")) == {}
