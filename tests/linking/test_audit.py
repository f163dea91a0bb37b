import json

import pytest

from cinetaxa.errors import InputError
from cinetaxa.linking import audit
from cinetaxa.linking.reading.iri_rules import IriRules
from cinetaxa.linking.reading.mapping_file import MappingRow, read_mapping
from cinetaxa.taxonomy import load_recipe
from tests.linking.graphs import DBO, DBR, catalogue, fact, film, redirect, source_of

GRAPH = "".join(
    [
        film("Hud_(1963_film)") + film("Hud_(1986_film)"),
        film("Amélie", 2001) + film("Alien", 1979) + film("Big", 1988) + film("Speed_(1994_film)"),
        film("Casino_(1995_film)") + redirect("Casino_(film)", "Casino_(1995_film)"),
        fact(DBR + "Speed", DBO + "wikiPageDisambiguates", DBR + "Speed_(1994_film)"),
    ]
)
TITLES = ["Hud (1963)", "Amelie (2001)", "Casino (1995)", "Speed (1994)", "Alien (1979)", "Aliens (1986)"]
ITEMS = catalogue(*TITLES, "Big (1988)")


@pytest.fixture
def check(tmp_path):
    def run(rows, items=ITEMS):
        (tmp_path / "map.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
        with source_of(tmp_path, GRAPH) as source:
            return audit(tmp_path / "map.tsv", load_recipe("dbpedia"), source, items)

    return run


def found(report):
    return [(row.item, row.problem, row.fix.removeprefix(DBR)) for row in report.findings.itertuples()]


def test_each_fault_is_named_and_fixed(check):
    pages = ["Hud_(1986_film)", "Am%C3%A9lie", "Casino_(film)", "Speed", "Alien", "Alien"]
    report = check(
        [(str(n), title, DBR + page) for n, (title, page) in enumerate(zip(TITLES, pages, strict=True), 1)]
    )
    assert found(report) == [
        ("1", "wrong year", "Hud_(1963_film)"),
        ("3", "redirect", "Casino_(1995_film)"),
        ("4", "disambiguation page", "Speed_(1994_film)"),
        ("5", "duplicate target", "Alien"),
        ("6", "wrong year", ""),
        ("6", "duplicate target", ""),
        ("7", "unmapped", "Big"),
    ]
    assert report.faulty == 5 and not report.other_edition
    assert found(check(report.repaired.to_numpy())) == []


@pytest.mark.parametrize("titled", [True, False])
def test_ids_of_another_edition(check, titled):
    rows = [("1", "Alien (1979)", DBR + "Alien"), ("2", "Big (1988)", DBR + "Big")]
    rows.append(("99", "Hud (1963)", DBR + "Hud_(1963_film)"))
    report = check(rows if titled else [row[::2] for row in rows])
    assert found(report)[:3] == [("1", "wrong id", "5"), ("2", "wrong id", "7"), ("99", "wrong id", "1")]
    assert report.other_edition


def test_without_titles_a_wrong_page_is_not_taken_for_a_wrong_id(check):
    report = check([("5", DBR + "Alien"), ("7", DBR + "Alien")])
    assert found(report)[:3] == [
        ("5", "duplicate target", "Alien"),
        ("7", "wrong film", "Big"),
        ("7", "duplicate target", "Big"),
    ]


def test_titles_stand_in_for_a_catalogue(check):
    assert found(check([("1", "Hud (1963)", DBR + "Hud")], None)) == [
        ("1", "missing page", "Hud_(1963_film)")
    ]
    with pytest.raises(InputError, match="--data"):
        check([("1", DBR + "Hud")], None)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"1\tNet, The (1995)\t{DBR}Net,_The\n", 1),
        (f'Made in 2016\n"1.0"\t"Net, The\xa0(1995)"\t"{DBR}Net,_The"\n', 2),
        (f'1,"Net, The (1995)","{DBR}Net,_The"\r\n', 1),
        (f'\ufeffMy links\n\nURI;Year;Title;movieId\n{DBR}Net,_The;1995;"Net, The";1\n;;Unmapped;2\n', 4),
    ],
)
def test_layouts(tmp_path, text, line):
    (tmp_path / "map").write_bytes(text.encode())
    assert read_mapping(tmp_path / "map", IriRules()) == [
        MappingRow(line, "1", "Net, The (1995)", DBR + "Net,_The")
    ]


def test_the_report_as_json(check):
    report = json.loads(json.dumps(check([("5", DBR + "Alien")], ITEMS.iloc[4:]).to_dict(), allow_nan=False))
    [finding] = report.pop("findings")
    assert report == {"rows": 1, "faulty": 0, "other_edition": False, "counts": {"unmapped": 1}}
    assert (finding["line"], finding["item"], finding["fix"]) == (None, "7", DBR + "Big")
