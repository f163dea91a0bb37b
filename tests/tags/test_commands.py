import io
import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from cinetaxa.tags import lemmas
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.artefacts import Artefacts
from cinetaxa.workspace.store.store import EDITS_FILE
from tests.tags import paper
from tests.tags.guides import guide, programme

PAPER = ["tags", "rank", "--taggings", "taggings.csv", "--user", "viewer"]
EVENING = guide(
    programme("Weather", "20260301190000 +0100", description="Rain tomorrow."),
    programme("Star Trek", "20260301200000 +0100", description="A ship.", categories=["Sci-Fi"]),
    programme("Star Trek", "20260302200000 +0100", description="A ship.", categories=["Sci-Fi"]),
    programme("Tatort", "20260301193000 +0000", channel="two", description="Ein Mord im Hafen."),
)


def table(outcome):
    assert outcome.code == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out), sep="\t", keep_default_na=False, dtype={"item": str})


@pytest.fixture
def run(cli):
    paper.taggings().to_csv("taggings.csv", index=False)
    paper.candidates().to_csv("upcoming.csv", index=False)
    Path("guide.xml").write_text(EVENING)
    return cli


@pytest.fixture
def workspace(run):
    Path("films").mkdir()
    Path("films/movies.csv").write_text(
        "movieId,title,genres,description\n1,Alien (1979),Sci-Fi,A ship\n2,Heat (1995),Crime,A bank\n"
        "3,Solaris (1972),Sci-Fi,A planet\n"
    )
    Path("films/ratings.csv").write_text("userId,movieId,rating\n1,1,5\n1,2,1\n2,2,5\n")
    Path("films/tags.csv").write_text("userId,movieId,tag\n2,2,heist\n3,1,space\n3,1,NA\n4,1,Space\n")
    assert run("run", "films", "--no-links", "--model", "popular").code == 0
    return run


@pytest.mark.parametrize("mode", paper.SCORES)
def test_the_paper_needs_no_workspace(run, mode):
    options = ["--candidates", "upcoming.csv", "--vocabulary-size", 1140, "--exact-tags", "--mode", mode]
    found = table(run(*PAPER, *options))
    assert list(found.columns[:3]) == ["item", "score", "neighbour_1"]
    assert found["score"].tolist() == pytest.approx([s for s, _ in paper.SCORES[mode].values()], abs=0.001)
    assert not Path("cinetaxa-workspace").exists()


def test_a_guide_lists_each_title_once(run):
    found = table(run(*PAPER, "--candidates", "guide.xml"))
    assert len(found) == 3
    best = found.iloc[0][["item", "channel", "start", "showings", "personalized_neighbour_1"]].tolist()
    assert best == ["Star Trek", "Das Erste", "2026-03-01 20:00+01:00", 2, "Stargate"]
    assert len(table(run(*PAPER, "--candidates", "guide.xml", "--repeats"))) == 4


@pytest.mark.parametrize(
    ("window", "starts"),
    [
        (["--from", "2026-03-02"], ["2026-03-02 20:00+01:00"]),
        (["--from", "2026-03-01 19:15", "--until", "2026-03-01 20:00"], ["2026-03-01 19:30+00:00"]),
        (["--from", "2026-03-01T18:30Z", "--until", "2026-03-01T19:30Z"], ["2026-03-01 20:00+01:00"]),
        (["--from", "2030-01-01"], []),
    ],
)
def test_a_window(run, window, starts):
    outcome = run(*PAPER, "--candidates", "guide.xml", *window)
    assert table(outcome)["start"].tolist() == starts
    assert ("The guide runs from" in outcome.err) == (not starts)


def test_a_programme_gets_the_tags_of_its_original_title(run):
    dubbed = programme("Sternentor", "20260301190000 +0100").replace(
        "</title>", "</title><title>Stargate</title>"
    )
    Path("guide.xml").write_text(guide(programme("Wetter", "20260301180000 +0100"), dubbed))
    best = table(run(*PAPER, "--candidates", "guide.xml", "--mode", "personalized")).iloc[0]
    assert (best["item"], best["tags_1"]) == ("Sternentor", "sci-fi")


def test_a_terminal_gets_few_columns(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    lines = [re.split(" {2,}", line) for line in run(*PAPER, "--candidates", "guide.xml").out.splitlines()]
    assert lines[0] == ["item", "score", "channel", "start", "like", "tags"]
    assert lines[1][:1] + lines[1][2:] == ["Star Trek", "Das Erste", "2026-03-01 20:00", "Stargate", "sci-fi"]
    assert run(*PAPER, "--candidates", "guide.xml", "--from", "2030-01-01").out.split() == lines[0]
    assert len(json.loads(run(*PAPER, "--candidates", "guide.xml", "--json").out)[0]) > 20


def test_a_word_in_passing_or_in_another_title_does_not_make_a_match(run):
    Path("taggings.csv").write_text("user,item,tag\nviewer,Doctor Who,sci-fi\nviewer,Alien,space\n")
    makeover = "Ann helps a couple sell their tiny cottage, clearing clutter, curtains and furniture"
    shows = [
        ("House Doctor", f"{makeover}, for an illusion of space.", "Property"),
        ("House Doctor", "A dingy carpet.", "Property"),
        ("Grand Homes", "A barn.", "Property"),
        ("Orbit", "Three astronauts repair a telescope in space.", "Science"),
        ("Stargazing", "Comets and dust cross deep space.", "Science"),
        ("Doctor Who: Confidential", "Behind the scenes.", "Magazine"),
    ]
    listings = (
        programme(title, f"2026030{day}190000 +0100", description=text, categories=[kind])
        for day, (title, text, kind) in enumerate(shows, 1)
    )
    Path("guide.xml").write_text(guide(*listings))
    found = table(run(*PAPER, "--candidates", "guide.xml", "--mode", "personalized")).set_index("item")
    assert set(found.index[:3]) == {"Doctor Who: Confidential", "Orbit", "Stargazing"}
    assert float(found.loc["House Doctor", "score"]) < 0.5


@pytest.mark.parametrize("command", [["cloud", "Solaris"], ["export"], ["predict"]])
def test_a_command_keeps_its_work_until_the_data_changes(workspace, command, monkeypatch):
    first = workspace("tags", *command)
    with monkeypatch.context() as patch:
        patch.setattr(Service, "corpus", None)
        assert workspace("tags", *command).out == first.out
    Path("films/tags.csv").write_text(Path("films/tags.csv").read_text() + "5,3,ocean\n")
    assert workspace("run", "films", "--no-links", "--model", "popular").code == 0
    later = workspace("tags", *command)
    assert (first.code, later.code) == (0, 0)
    assert later.out != first.out


def test_a_run_with_many_tags_leaves_the_first_commands_nothing_to_build(cli, monkeypatch):
    commands = ["cloud", "Aliens", "--attributes"], ["match"], ["export"]
    monkeypatch.setattr("cinetaxa.workspace.api.tags._PREPARED", range(1, 10_000))
    assert cli("demo").code == 0
    with monkeypatch.context() as patch:
        patch.setattr(Service, "corpus", None)
        prepared = [cli("tags", *command).out for command in commands]
    for kind in "lemmas", "tag-clouds", "tag-concepts":
        shutil.rmtree(Path("cinetaxa-workspace", "artefacts", kind))
    assert all(prepared)
    assert [cli("tags", *command).out for command in commands] == prepared


def test_lemmas_serve_other_commands(workspace, monkeypatch):
    assert workspace("tags", "cloud", "Alien").code == 0
    monkeypatch.setattr(lemmas, "_look_up", None)
    assert len(table(workspace("tags", "predict", "-n", 1))) == 1


def test_a_read_only_workspace_answers_and_stays_as_it_is(workspace, monkeypatch):
    before = set(Path().rglob("*"))
    read_only = property(lambda artefacts: "cinetaxa-workspace" in str(artefacts.root))
    monkeypatch.setattr(Artefacts, "read_only", read_only)
    for command in ["cloud", "Alien"], ["match"], ["export"], ["predict"]:
        assert workspace("tags", *command).code == 0
    assert set(Path().rglob("*")) == before


def test_tags_match_curated_as_it_is_edited(cli):
    assert cli("demo").code == 0
    concept = "urn:cinetaxa:curated:genre/science-fiction"
    assert concept in table(cli("tags", "match")).query("taxonomy == 'curated'")["concept"].tolist()
    assert f"#autoMeaning> <{concept}>" in cli("tags", "export").out
    Path("cinetaxa-workspace", EDITS_FILE).write_text("hide genre/science-fiction\n")
    assert concept not in table(cli("tags", "match"))["concept"].tolist()


def test_descriptions_teach_tags_that_the_guide_never_spells(run):
    Path("about.csv").write_text("item,description\nNavy CIS,Ein Mord im Hafen der Marine\n")
    options = ["--candidates", "guide.xml", "--mode", "personalized"]
    before, after = (
        table(run(*PAPER, *options, *more)).set_index("item").loc["Tatort"]
        for more in ([], ["--descriptions", "about.csv"])
    )
    assert (before["tags_1"], after["tags_1"]) == ("", "spannend")
    assert after["score"] > 0.5 > before["score"]


def test_with_nothing_to_learn_from_keywords_and_categories_count(run):
    Path("taggings.csv").write_text("user,item,tag\nviewer,17,mord\n")
    outcome = run(*PAPER, "--candidates", "guide.xml")
    assert table(outcome)["item"][0] == "Tatort"
    assert "keywords and categories" in outcome.err


@pytest.mark.parametrize(("row", "options"), [("", ["--history", "seen.txt"]), ("guest,Navy CIS,\n", [])])
def test_a_user_without_tags_has_a_history_all_the_same(run, row, options):
    Path("seen.txt").write_text("Navy CIS\n")
    Path("taggings.csv").write_text(Path("taggings.csv").read_text() + row + "other1,Stargate,\n")
    outcome = run(*PAPER[:-1], "guest", "--candidates", "upcoming.csv", *options)
    assert "neighbour_2" not in outcome.out
    assert table(outcome)["item"][0] == "Cobra 11"
    assert "no tags of their own" in outcome.err


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("a,x,heavy\n", [], "line 2: the weight 'heavy' is not a number"),
        ("a,x,1\na,y,-1\n", [], "line 3: the weight '-1' is negative"),
        ("a,,1\n", [], "line 2: the tag is empty"),
        ("", [], "no candidates"),
        ("a,x,1\n", ["--from", "2026-01-01"], "need a guide"),
        ("a,x,1\n", ["--personal-share", "2"], "personal_share"),
        ("", ["--candidates", "guide.xml", "--from", "tonight"], "write a time like"),
        ("", ["--candidates", "guide.xml", "--from", "2026-03-02", "--until", "2026-03-01"], "ends before"),
    ],
)
def test_bad_input(run, rows, options, message):
    Path("bad.csv").write_text("item,tag,weight\n" + rows)
    outcome = run(*PAPER, "--candidates", "bad.csv", *options)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_predictions_can_be_ranked_for_a_user_of_the_workspace(workspace):
    assert workspace("tags", "predict", "-n", 2, "-o", "predicted.tsv").code == 0
    assert [line.split("\t")[:2] for line in Path("predicted.tsv").read_text().splitlines()] == [
        ["item", "tag"],
        ["3", "space"],
        ["3", "na"],
    ]
    for taggings in [], ["--taggings", "films/tags.csv"]:
        found = table(workspace("tags", "rank", "--candidates", "predicted.tsv", "--user", 1, *taggings))
        assert found.iloc[0][["item", "neighbour_1", "tags_1"]].tolist() == ["3", "Alien (1979)", "space, na"]


def test_a_guide_learns_from_the_workspace(workspace):
    found = table(
        workspace("tags", "rank", "--candidates", "guide.xml", "--user", 4, "--mode", "personalized")
    )
    assert found.iloc[0][["item", "tags_1"]].tolist() == ["Star Trek", "space"]


def test_a_user_of_another_file_is_not_the_workspaces(workspace):
    outcome = workspace(*PAPER[:-1], 1, "--candidates", "upcoming.csv")
    assert outcome.code == 2
    assert "'1' has no taggings" in outcome.err


def test_cloud_and_export(workspace):
    assert workspace("tags", "cloud", "alien").out.splitlines()[1].split()[:2] == ["space", "2"]
    assert json.loads(workspace("tags", "cloud", "--user", 2, "--json").out)["weights"] == {"heist": 1}
    assert workspace("tags", "cloud", "Heat", "-o", "heat.svg").code == 0
    assert ">heist<" in Path("heat.svg").read_text()
    assert workspace("tags", "cloud").code == 2
    assert workspace("tags", "export").out.count("#tagLabel") == 4
    assert workspace("tags", "match").out == "tag\ttaxonomy\tconcept\n"
