import pytest

from cinetaxa.errors import InputError
from cinetaxa.linking import Override, set_overrides
from cinetaxa.linking.overrides.file import read_overrides
from tests.linking.graphs import DBR, FB, film, linked, names, redirect

GRAPH = film("Heat_(1995_film)") + film("Alien", 1979) + film("Ran", 1985) + redirect("Chaos", "Ran")
FILMS = "Heat (1995)", "Alien (1979)", "Shuffled (1985)"


@pytest.fixture
def apply(tmp_path):
    def run(*lines):
        path = tmp_path / "overrides.csv"
        path.write_text("\n".join(["item,action,iri,title", *lines]), encoding="utf-8")
        return linked(tmp_path, GRAPH, *FILMS, overrides=path)

    return run


def test_link_and_never(apply):
    found = apply("1.0,never", "3.0,link,https://en.wikipedia.org/wiki/Ran", f"2.0,link,{FB}m.01")
    assert names(found) == {"2": "Alien", "3": "Ran"}
    assert found.links.iloc[1][["confidence", "evidence"]].tolist() == [1.0, "override"]
    assert found.unlinked["reason"].tolist() == ["override: never link"]


def test_a_barred_or_taken_page_is_not_linked(apply):
    assert names(apply(f"1,never,{DBR}Heat_%281995_film%29", f"3,link,{DBR}Alien")) == {"3": "Alien"}


def test_a_target_that_is_gone_or_moved_is_flagged(apply, caplog):
    found = apply(f"1,link,{DBR}Heat_(film)", f"3,link,{DBR}Chaos")
    assert names(found) == {"2": "Alien", "3": "Ran"}
    assert found.unlinked["candidate"].item() == DBR + "Heat_(1995_film)"
    assert "is gone" in found.unlinked["warning"].item() and "is gone" in caplog.text
    assert "now redirects" in found.links["warning"].iloc[1]


@pytest.mark.parametrize("line", ["1,never,,Titanic (1997)", "9,never", "1,link,http://dbpedia.com/Heat"])
def test_an_override_that_does_not_fit_is_reported_and_not_applied(apply, caplog, line):
    assert names(apply(line))["1"] == "Heat_(1995_film)"
    assert "not applied" in caplog.text


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["1,maybe"], "line 2: the action is 'maybe'"),
        (["1,link,"], "line 2: give the IRI"),
        (["2,never", "1,link,Heat> . ?s ?p <o"], "line 3: .* is not an IRI"),
        ([f"1,link,{DBR}Ran", f"1,link,{DBR}Alien"], "lines 2, 3: .* contradict"),
    ],
)
def test_bad_overrides_name_their_line(apply, lines, message):
    with pytest.raises(InputError, match=message):
        apply(*lines)


def test_setting_replaces_only_what_it_contradicts(tmp_path):
    path = tmp_path / "overrides.tsv"
    kept = [Override("1", "link", FB + "m.01", note='=1, "x"'), Override("1", "never", DBR + "Alien")]
    for override in *kept, Override("1", "link", DBR + "Ran"), Override("1", "link", DBR + "Heat"):
        set_overrides(path, [override])
    assert list(read_overrides(path).values()) == [*kept, Override("1", "link", DBR + "Heat")]
    set_overrides(path, [Override("1", "unset", source="dbpedia")])
    assert list(read_overrides(path).values()) == kept[:1]


def test_two_editions_overrides_of_one_id_live_side_by_side(apply, tmp_path):
    assert "1" not in names(apply(f"1,link,{DBR}Ran,Ran (1985)", "1,never,,Heat (1995)"))
    both = [
        Override("1", "link", DBR + "Ran", title="Ran (1985)"),
        Override("1", "never", title="Heat (1995)"),
    ]
    for override in both:
        set_overrides(tmp_path / "own.tsv", [override])
    assert list(read_overrides(tmp_path / "own.tsv").values()) == both


def test_a_file_with_its_own_columns_is_never_rewritten(tmp_path):
    path = tmp_path / "overrides.csv"
    path.write_text("item,action,decided by\n1,never,me\n")
    with pytest.raises(InputError, match="by hand"):
        set_overrides(path, [Override("2", "never")])
    assert path.read_text().endswith("1,never,me\n")
