"""The review, from the sheet that a colleague gets to the links that their decisions make."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

from tests.linking.graphs import DBO, DBR, FB, fact, film, topic
from tests.sparql.fault_server import FaultServer

GLORIAS = [f"Gloria_(1999_{country}_film)" for country in ("American", "French", "Portuguese")]
GRAPH = "".join(
    [
        *map(film, GLORIAS),
        film("Amélie_Poulain", 2002),
        film("Ran", 1985) + film("Heat", 1997) + film("Kushi", 2001) + film("Thor", 2011),
        fact(DBR + "Ransom", DBO + "wikiPageDisambiguates", DBR + "Ransom_(1956_film)"),
    ]
)
FILMS = {
    "001": "Gloria (1999)",
    "002": "Amélie Poulain (2000)",
    "003": "=Chaos (1985)",
    "004": "Heat (1995)",
    "005": "Spirited Away (Sen to Chihiro no kamikakushi) (2001)",
    "006": "Thor: Tales of Asgard (2011)",
}
DECISIONS = {"001": "3", "002": "Yes", "003": "https://en.wikipedia.org/wiki/Ran", "006": "no"}
DECIDED = {"001": GLORIAS[2], "002": "Amélie_Poulain", "003": "Ran"}


@pytest.fixture
def link(cli):
    rows = "".join(f"{item},{title}\n" for item, title in FILMS.items())
    Path("films.csv").write_text(f"id,title\n{rows}", encoding="utf-8")
    Path("graph.nt").write_text(GRAPH, encoding="utf-8")

    def run(*options):
        outcome = cli("link", "films.csv", "--source", "graph.nt", "--json", *options)
        assert outcome.code == 0, outcome.err
        return {row["item"]: row for row in json.loads(outcome.out)}

    run()
    return run


def review(cli):
    return {row["item"]: row for row in json.loads(cli("links", "review", "--json").out)}


def filled(cli, decisions):
    rows = list(csv.DictReader(io.StringIO(cli("links", "review").out), dialect="excel-tab"))
    return [list(rows[0]), *({**row, "decision": decisions.get(row["item"], "")}.values() for row in rows)]


def save_text(rows, name, separator="\t", encoding="utf-8"):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return name


def save_as_excel_does(rows):
    """UTF-8 taken for Windows-1252, and digits for numbers."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([int(cell) if cell.isdigit() else cell.encode().decode("cp1252") for cell in row])
    book.save("done.xlsx")
    return "done.xlsx"


def overridden(links):
    return {
        item: row["iri"].removeprefix(DBR) for item, row in links.items() if row["evidence"] == "override"
    }


def test_the_review_shows_the_rivals_and_the_doubts_but_no_junk(cli, link):
    rows = review(cli)
    assert rows["001"]["label"] == "Gloria (1999 American film)"
    assert rows["001"]["rivals"] == (
        f"2: Gloria (1999 French film) <{DBR}{GLORIAS[1]}> | "
        f"3: Gloria (1999 Portuguese film) <{DBR}{GLORIAS[2]}>"
    )
    assert rows["002"]["reason"] == "the film is of 2000, the page of 2002"
    assert [rows["005"][column] for column in ("iri", "rivals", "evidence")] == ["", "", ""]
    assert (rows["006"]["status"], rows["006"]["reason"]) == (
        "doubtful",
        "only one of the titles has a subtitle",
    )


def test_namesakes_with_opaque_iris_can_be_told_apart(cli):
    Path("films.csv").write_text("id,title\n1,Gloria (1999)\n")
    Path("fb.nt").write_text(
        topic("m.1", "Gloria", 1999, "Thriller") + topic("m.2", "Gloria", 1999, "Comedy")
    )
    cli("link", "films.csv", "--to", "freebase", "--source", "fb.nt")
    row = review(cli)["1"]
    assert (row["label"], row["rivals"]) == ("Gloria (1999, thriller)", f"2: Gloria (1999, comedy) <{FB}m.2>")


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: save_text(rows, "done.tsv"),
        lambda rows: save_text(rows, "done.txt", encoding="utf-16"),
        lambda rows: save_text(rows, "done.csv", ";", "cp1252"),
        lambda rows: save_text(rows, "done.csv", ",", "utf-8-sig"),
        save_as_excel_does,
    ],
)
def test_decisions_are_read_back_however_they_are_saved(cli, link, save):
    file = save(filled(cli, DECISIONS))
    links = link("--overrides", file)
    assert overridden(links) == DECIDED and "006" not in links
    assert cli("links", "merge", file).code == 0
    assert link() == links


def test_a_workbook_keeps_text_as_text_and_is_not_overwritten_while_it_holds_decisions(cli, link):
    assert cli("links", "never", "004").code == cli("links", "review", "-o", "review.xlsx").code == 0
    book = openpyxl.load_workbook("review.xlsx")
    header, *rows = book.active.rows
    assert {cell.data_type for row in rows for cell in row[:2]} == {"s"}
    for row in rows:
        row[[cell.value for cell in header].index("decision")].value = DECISIONS.get(row[0].value)
    book.save("review.xlsx")
    assert "holds decisions" in cli("links", "review", "-o", "review.xlsx").err
    assert cli("links", "merge", "review.xlsx").code == 0
    links = link()
    assert overridden(links) == DECIDED and "004" not in links
    assert cli("links", "review", "-o", "review.xlsx").code == 0


def test_an_undecided_review_changes_nothing(cli, link):
    before = link()
    assert link("--overrides", save_text(filled(cli, {"001": "?"}), "open.tsv")) == before
    assert "holds no decisions" in cli("links", "merge", "open.tsv").err


def test_never_bars_every_page_and_no_only_one(cli, link):
    link("--overrides", save_text(filled(cli, {"001": "no", "002": "never"}), "done.tsv"))
    rows = review(cli)
    assert rows["001"]["iri"] == DBR + GLORIAS[1] and "002" not in rows


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ("maybe", "the decision is 'maybe'"),
        ("4", "the decision is '4'"),
        ("yes", "no page to say"),
        (DBR + "Nope", "has no page"),
    ],
)
def test_a_faulty_decision_names_its_line_and_nothing_is_merged(cli, link, decision, message):
    outcome = cli("links", "merge", save_text(filled(cli, {"001": "yes", "003": decision}), "done.tsv"))
    assert outcome.code == 2 and "line " in outcome.err and message in outcome.err
    assert overridden(link()) == {}


@pytest.mark.parametrize(("page", "message"), [("Rann", "has no page"), ("Ransom", "disambiguation")])
def test_set_refuses_a_page_that_the_source_lacks(cli, link, page, message):
    outcome = cli("links", "set", "003", DBR + page)
    assert outcome.code == 2 and message in outcome.err
    assert not Path("cinetaxa-workspace/overrides.tsv").exists()
    assert cli("links", "set", "003", DBR + page, "--force").code == 0


@pytest.mark.parametrize("to", ["dbpedia", "mine.toml"])
def test_set_finds_a_relative_source_and_recipe_from_another_folder(cli, link, monkeypatch, to):
    Path("mine.toml").write_text('extends = "dbpedia"')
    assert cli("link", "films.csv", "--to", to, "--source", "graph.nt", "-w", "kept").code == 0
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    outcomes = [cli("links", "set", "003", DBR + page, "-w", "../kept") for page in ("Rann", "Ran")]
    assert [each.code for each in outcomes] == [2, 0] and "has no page" in outcomes[0].err


def test_set_asks_the_endpoint_of_the_last_link(cli, link):
    with FaultServer(GRAPH) as server:
        assert cli("link", "films.csv", "--source", server.url).code == 0
        assert [cli("links", "set", "003", DBR + page).code for page in ("Rann", "Ran")] == [2, 0]


def test_set_accepts_a_page_if_the_source_cannot_be_asked(cli, link):
    Path("graph.nt").unlink()
    outcome = cli("links", "set", "003", DBR + "Rann")
    assert outcome.code == 0 and "could not be asked" in outcome.err


def test_an_override_keyed_by_title_applies_to_a_film_with_an_imdb_id(cli, link):
    Path("films.csv").write_text("tconst,title,year\ntt0089881,Chaos,1985\n")
    Path("cinetaxa-workspace/overrides.tsv").write_text(
        f"item\taction\tiri\tsource\ttitle\tnote\nChaos (1985)\tlink\t{DBR}Ran\t\tChaos (1985)\t\n"
    )
    assert overridden(link()) == {"tt0089881": "Ran"}
    assert cli("links", "set", "Chaos", DBR + "Heat").code == 0
    assert overridden(link()) == {"tt0089881": "Heat"}
