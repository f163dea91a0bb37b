"""SSSOM as `links audit` reads it."""

import json
from pathlib import Path

import pytest

from tests.linking.graphs import DBR, WD, film

HEADER = "subject_id\tpredicate_id\tobject_id\tmapping_justification\n"
ALIEN = "ml:1\tskos:exactMatch\tpage:Alien\tsemapv:LexicalMatching\n"
BLOCK = f"curie_map:\n  ml: https://movielens.org/movies/\n  page: {DBR}\n"


def commented(text, mark="#"):
    return "".join(mark + line for line in text.splitlines(True))


@pytest.fixture
def audit(cli):
    Path("films.csv").write_text("id,title\n1,Alien (1979)\n2,Heat (1972)\n")
    Path("graph.nt").write_text(film("Alien", 1979) + film("Heat", 1995))

    def run(text):
        Path("map.sssom.tsv").write_text(text, encoding="utf-8")
        return cli("links", "audit", "map.sssom.tsv", "--data", "films.csv", "--source", "graph.nt", "--json")

    return run


def is_one_sound_link(outcome):
    report = json.loads(outcome.out)
    return (outcome.code, report["rows"], report["findings"]) == (0, 1, [])


@pytest.mark.parametrize(
    "metadata",
    [
        commented(BLOCK),
        commented(BLOCK, "# "),
        commented(BLOCK).replace("\n", "\t\t\t\r\n"),
        f'#curie_map:\n"#  page: ""{DBR}"""\t\t\n',
        f"#curie_map: {{ml: 'https://movielens.org/movies/',\n#  page: '{DBR}'}}\n",
        commented(BLOCK + "".join(f"  p{n}: http://example.org/{n}/\n" for n in range(500))),
        commented(f"comment: title, url, id\n{BLOCK}other:\n  page: http://example.org/\n"),
    ],
    ids=["block", "spaced", "padded", "quoted", "flow", "long", "look-alike keys"],
)
def test_metadata_in_any_valid_form(audit, metadata):
    assert is_one_sound_link(audit(metadata + HEADER + ALIEN))


@pytest.mark.parametrize("name", ["map.sssom.yml", "map.sssom.yaml", "map.yml"])
def test_metadata_in_a_file_of_its_own(audit, name):
    outcome = audit(HEADER + ALIEN)
    assert outcome.code == 2 and "line 2" in outcome.err and "curie_map" in outcome.err
    Path(name).write_text(BLOCK)
    assert is_one_sound_link(audit(HEADER + ALIEN))


@pytest.mark.parametrize(
    "predicate", ["owl:differentFrom", "skos:broadMatch", "http://www.w3.org/2000/01/rdf-schema#seeAlso"]
)
def test_only_a_predicate_of_identity_is_a_link(audit, predicate):
    outcome = audit(f"{commented(BLOCK)}{HEADER}{ALIEN}ml:2\t{predicate}\tpage:Heat\tx\n")
    assert is_one_sound_link(outcome) and f"{predicate} (1)" in outcome.err


@pytest.mark.parametrize(
    "rows",
    [
        "page:Alien\towl:sameAs\tml:1\tx\n",
        f"https://movielens.org/movies/1\thttp://www.w3.org/2002/07/owl#sameAs\t{DBR}Alien\tx\n",
        f"{ALIEN}ml:1\tskos:exactMatch\t{WD}Q103569\tx\n",
    ],
    ids=["reversed", "full IRIs", "two sources"],
)
def test_other_ways_to_state_the_link(audit, rows):
    assert is_one_sound_link(audit(commented(BLOCK) + HEADER + rows))


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ("#license: x\n#curie_map: {page: ]\n", "line 2: the metadata is not YAML"),
        ("#curie_map: [page]\n", "one namespace for each prefix"),
        ("#curie_map: " + "{a: " * 2000 + "\n", "nested too deeply"),
    ],
    ids=["syntax", "shape", "depth"],
)
def test_faulty_metadata_is_named(audit, metadata, message):
    outcome = audit(metadata + HEADER + ALIEN)
    assert outcome.code == 2 and message in outcome.err


def test_a_film_that_is_listed_twice_is_noted_but_no_fault(audit):
    Path("films.csv").write_text("id,title\n1,Alien (1979)\n2,Alien (1979)\n")
    outcome = audit(commented(BLOCK) + HEADER + ALIEN + ALIEN.replace("ml:1", "ml:2"))
    assert (outcome.code, json.loads(outcome.out)["counts"]) == (0, {"duplicate target": 2})


def test_our_own_file_with_many_prefixes_passes(cli):
    titles = [f"Été {chr(0xE0 + n % 20)}{'abc'[n // 20]}é" for n in range(60)]
    rows = "".join(f"{n},{title} ({1900 + 2 * n})\n" for n, title in enumerate(titles))
    Path("films.csv").write_text(f"id,title\n{rows}", encoding="utf-8")
    graph = "".join(film(title.replace(" ", "_"), 1900 + 2 * n) for n, title in enumerate(titles))
    Path("graph.nt").write_text(graph, encoding="utf-8")
    assert cli("link", "films.csv", "--source", "graph.nt", "-o", "own.sssom.tsv").code == 0
    assert Path("own.sssom.tsv").read_text(encoding="utf-8").count("\n#") > 50
    outcome = cli("links", "audit", "own.sssom.tsv", "--data", "films.csv", "--source", "graph.nt", "--json")
    assert (outcome.code, json.loads(outcome.out)["rows"]) == (0, 60)
