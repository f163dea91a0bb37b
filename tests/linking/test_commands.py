import json
from pathlib import Path

import pytest

from tests.linking.graphs import DBR, film


@pytest.fixture
def link(cli):
    Path("films").mkdir()
    Path("films/movies.csv").write_text("movieId,title\n1,Alien (1979)\n2,Heat (1972)\n3,Chaos (1985)\n")
    Path("films/ratings.csv").write_text("userId,movieId,rating\n1,1,5\n1,3,4\n2,3,2\n2,2,1\n")
    Path("graph.nt").write_text(film("Alien", 1979) + film("Heat", 1995) + film("Ran", 1985))
    return lambda: cli("link", "films", "--to", "dbpedia", "--source", "graph.nt")


def test_review_decide_and_link_again(cli, link):
    def review():
        return [(row["item"], row["ratings"]) for row in json.loads(cli("links", "review", "--json").out)]

    assert link().code == 0
    assert review() == [("3", 2), ("2", 1)]
    assert cli("links", "set", "chaos", DBR + "Ran").code == cli("links", "never", "2").code == 0
    assert f"3\t{DBR}Ran\t1\t" in link().out
    assert review() == []

    Path("graph.nt").write_text(film("Alien", 1979))
    assert "is gone" in link().err
    assert "is gone" in cli("links", "review").out
    assert cli("links", "unset", "3").code == 0
    assert cli("links", "unset", "3").code == 2


def test_audit_exits_with_1_until_the_mapping_is_repaired(cli, link):
    Path("map.tsv").write_text(f"2\tHeat (1972)\t{DBR}Heat\n")
    inputs = "--data", "films", "--source", "graph.nt"
    outcome = cli("links", "audit", "map.tsv", *inputs, "--json", "--repaired", "new.tsv")
    assert outcome.code == 1 and json.loads(outcome.out)["counts"] == {"unmapped": 1, "wrong year": 1}
    assert cli("links", "audit", "new.tsv", *inputs).code == 0
    assert cli("links", "audit", "absent.tsv", *inputs).code == 2


def test_review_needs_links(cli):
    outcome = cli("links", "review")
    assert outcome.code == 2 and "holds no links" in outcome.err
