from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from cinetaxa.curation import Edit, add_edit, curate, read_edits
from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.taxonomy import check
from tests.curation.films import catalogue, labels, many, parents, skos_violations, source, under

CATEGORIES = {
    **many("Love", 2, ("Romantic comedy films",)),
    **many("Knife", 2, ("Slasher films",)),
    "Deep Red": ("Giallo films",),
    "Shane": ("Western films",),
}


def curation(categories=CATEGORIES):
    return curate(catalogue(dict.fromkeys(categories, "")), {"wiki": source("wiki", categories)})


CURATED = curation()


def edited(*edits, curated=CURATED):
    result = curated.edited(Edit(*edit.split(", ")) for edit in edits)
    assert result.flagged == ()
    return result


def test_rename_keeps_the_iri_and_the_former_label():
    result = edited("rename, Western, Cowboys")
    assert result.find("Cowboys") == result.find("Western") == CURATED.find("Western")
    assert "Western" not in labels(result)


def test_hide_takes_the_branch_but_not_what_has_another_parent():
    result = edited("hide, Horror", "hide, Romance")
    assert labels(result) == {"Genre", "Comedy", "Romantic comedy", "Western"}
    with pytest.raises(InputError, match="hidden"):
        result.find("slasher")
    assert under(edited("hide, Slasher"), "Horror") == under(CURATED, "Horror")


def test_merge_gives_films_children_names_and_mappings():
    result = edited("merge, Horror, Western")
    assert result.find("Horror") == result.find("Western") and parents(result, "Slasher") == {"Western"}
    assert under(result, "Western") == {"Shane", "Deep Red", "Knife 0", "Knife 1"}
    mappings = edited("merge, Slasher, Western").mappings()
    assert mappings["relation"][mappings["label"] == "Western"].tolist() == [
        "skos:closeMatch",
        "skos:exactMatch",
    ]


def test_move_takes_the_films_along():
    result = edited("move, Slasher, Comedy")
    assert under(result, "Horror") == {"Deep Red"} and "Knife 0" in under(result, "Comedy")


def test_add_makes_a_concept_or_unfolds_one():
    result = edited("add, Staff picks, Genre", "include, Shane, staff picks", "add, Giallo, Horror")
    assert result.films("Staff picks").values.tolist() == [["Shane", "Shane", "edits"]]
    assert result.film_counts[result.find("Giallo")] == 1


def test_exclude_takes_a_film_out_of_the_branch_and_no_further():
    result = edited("exclude, Love 0, Romance", "exclude, Knife 0, Slasher")
    assert under(result, "Romance") == under(result, "Romantic comedy") == {"Love 1"}
    assert "Love 0" in under(result, "Comedy") and "Knife 0" in under(result, "Horror")


def test_an_exclusion_outlasts_later_moves_and_merges_and_does_no_more():
    assert "Shane" not in under(edited("exclude, Shane, Horror", "merge, Western, Horror"), "Horror")
    assert "Knife 0" in under(edited("exclude, Knife 0, Slasher", "merge, Slasher, Horror"), "Horror")
    assert "Knife 0" not in under(edited("exclude, Knife 0, Slasher", "move, Slasher, Comedy"), "Comedy")
    assert "Knife 0" in under(edited("exclude, Knife 0, Horror", "include, Knife 0, Slasher"), "Horror")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("move, Horror, Slasher", "cycle"),
        ("move, Horror, Horror", "cycle"),
        ("merge, Horror, Slasher", "cycle"),
        ("rename, Horror, western", "already the label"),
        ("add, Western, Horror", "already the label"),
        ("include, Shane, Genre", "heading"),
        ("include, Casablanca, Horror", "No film"),
        ("hide, Horor", "Nearest: Horror"),
        ("rename, Horror, \udcff", "not valid text"),
        ("add, Westerns, Horror", "already the label"),
        ("rename, Horror,  ", "rename CONCEPT LABEL"),
    ],
)
def test_a_refused_edit_is_not_written(tmp_path, edit, cause):
    with pytest.raises(InputError, match=cause):
        add_edit(tmp_path / "edits.txt", Edit(*edit.split(", ")), CURATED)
    assert not (tmp_path / "edits.txt").exists()


def test_edits_survive_a_refresh_or_are_flagged(tmp_path):
    file = tmp_path / "edits.txt"
    for edit in "rename, Slasher, Stabbing", "hide, Western", "include, Shane, Comedy", "add, Zombie, Comedy":
        add_edit(file, Edit(*edit.split(", ")), CURATED)
    refreshed = curation({"Knife 0": ("Slasher films",), **many("Dead", 2, ("Zombie films", "Comedy films"))})
    result = refreshed.edited(read_edits(file))
    assert "Slasher" not in labels(refreshed) and "Stabbing" in labels(result)
    assert parents(result, "Zombie") == {"Comedy"} and len(under(result, "Zombie")) == 2
    assert [(edit.line, edit.action) for edit, _ in result.flagged] == [(3, "hide"), (4, "include")]


def recorded(tmp_path, *edits):
    for edit in edits:
        add_edit(tmp_path / "edits.txt", Edit(*edit.split(", ")), CURATED)
    return read_edits(tmp_path / "edits.txt")


def test_a_label_stays_the_users_when_a_refresh_brings_a_namesake(tmp_path):
    edits = recorded(tmp_path, "rename, Western, Bees", "rename, Slasher, Zombie", "add, Ants, Comedy")
    brought = many("New", 3, ("Films about bees", "Zombie films", "Films about ants"))
    result = curation(CATEGORIES | brought).edited(edits)
    assert result.flagged == () and under(result, "Bees") == {"Shane"}
    assert result.id_of("Zombie") == "genre/slasher" and result.id_of("Ants") == "genre/ants"
    assert {
        "Bees (subject)",
        "Ants (subject)",
    } <= labels(result)
    assert under(result, "genre/zombie") == set(brought) and check(result.taxonomy) == []


def test_an_added_concept_keeps_its_iri_and_films_when_a_refresh_brings_it(tmp_path):
    edits = recorded(tmp_path, "add, Zombies, Horror", "include, Shane, Zombies")
    result = curation(CATEGORIES | many("New", 2, ("Zombie films",))).edited(edits)
    assert result.flagged == () and result.find("zombie") == CURATED.edited(edits).find("Zombies")
    assert under(result, "Zombies") == {"Shane", "New 0", "New 1"}


def test_a_concept_can_be_taken_out_of_a_hidden_branch():
    result = edited("hide, Horror", "hide, Giallo", "move, Slasher, Comedy", "rename, Western, Horror")
    assert parents(result, "Slasher") == {"Comedy"} and under(result, "Horror") == {"Shane"}
    assert under(edited("hide, Western", "add, Western, Comedy"), "Western") == {"Shane"}


def test_a_facets_root_is_recorded_so_that_no_genre_is_taken_for_it(tmp_path):
    curated = curation({"Shane": ("1950s films", "Period piece"), "Heat": ("1950s films",)})
    add_edit(tmp_path / "edits.txt", Edit("add", "Early", "Period"), curated)
    assert parents(curated.edited(read_edits(tmp_path / "edits.txt")), "Early") == {"Period"}


def test_exclude_undoes_include_and_unfolds_nothing():
    assert "Shane" not in under(edited("include, Shane, Slasher", "exclude, Shane, Slasher"), "Horror")
    assert labels(edited("exclude, Deep Red, Giallo")) == labels(CURATED)


def test_an_edit_does_not_pass_to_a_sequel_that_has_its_films_id():
    def comedies(*titles):
        items = pd.DataFrame({"item": ["1", "2"][: len(titles)], "title": titles, "genres": "Drama"})
        curated = curate(Dataset.from_frames(items), {})
        edits = [Edit("add", "Comedy", "Genre"), Edit("include", "Toy Story (1995)", "Comedy", "1")]
        return under(curated.edited(edits), "Comedy")

    assert comedies("Toy Story 2 (1999)", "Toy Story (1995)") == {"2"}
    assert comedies("Toy Story 2 (1999)") == set()
    assert comedies("Disney's Toy Story (1995)") == {"1"}


def test_a_film_is_known_by_its_id_unless_the_id_names_another_film():
    same, other = (
        CURATED.edited([Edit("include", title, "Comedy", "Shane")]) for title in ("Shane!", "Heat")
    )
    assert "Shane" in under(same, "Comedy") and "No film is called 'Heat'" in other.flagged[0][1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_type_it(tmp_path, encoding):
    file = tmp_path / "edits.txt"
    text = '# mine\r\n\r\nRENAME\tWestern   “Far West”  # for now\r\n hide "Children\'s and family"'
    file.write_bytes(text.encode(encoding))
    add_edit(file, Edit("hide", "Horror"), CURATED)
    assert read_edits(file) == [
        Edit("rename", "Western", "Far West", line=3),
        Edit("hide", "Children's and family", line=4),
        Edit("hide", "genre/horror", line=5),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "rename 'Film noir' 'Children's noir'",
        "rename ‘Film noir’ „Children's noir“",
        'rename "Film noir" “Children\'s noir”',
        "rename\tFilm noir\tChildren's noir\t\t",
        'cinetaxa taxonomy edit rename "Film noir"\xa0"Children\'s noir" #',
    ],
)
def test_other_ways_to_write_a_line(tmp_path, line):
    (tmp_path / "edits.txt").write_text(line, "utf-8")
    assert read_edits(tmp_path / "edits.txt") == [Edit("rename", "Film noir", "Children's noir", line=1)]


def test_a_file_keeps_its_line_ends(tmp_path):
    (file := tmp_path / "edits.txt").write_bytes(b"# mine\r\nhide Western")
    assert add_edit(file, Edit("hide", "Horror"), CURATED).line == 3
    assert file.read_bytes() == b"# mine\r\nhide Western\r\nhide genre/horror\r\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("delete Horror", "not an edit"),
        ("rename Western Far West", "double quotes"),
        ('hide "Horror', "quote"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "edits.txt").write_text(f"hide Western\n{line}\n")
    with pytest.raises(InputError, match=f"edits.txt, line 2: .*{cause}"):
        read_edits(tmp_path / "edits.txt")


@given(st.text(st.sampled_from(" \"#“”„‘’\\'a:=\t\n"), min_size=1).filter(str.strip))
def test_any_label_is_read_back(tmp_path_factory, label):
    file = tmp_path_factory.mktemp("edits") / "edits.txt"
    written = add_edit(file, Edit("rename", "Western", label), CURATED)
    assert read_edits(file) == [written] and written.object == " ".join(label.split())


NAMES = st.sampled_from(
    ["Genre", "Horror", "Slasher", "Giallo", "Comedy", "Romance", "Romantic comedy", "New", "Period"]
)
EDITS = st.one_of(
    st.builds(
        Edit, st.sampled_from(["rename", "merge", "move", "add"]), NAMES, NAMES, line=st.integers(0, 1)
    ),
    st.builds(Edit, st.just("hide"), NAMES),
    st.builds(Edit, st.sampled_from(["include", "exclude"]), st.sampled_from(list(CATEGORIES)), NAMES),
)
DATED = curation(CATEGORIES | {"Shane": ("1950s Western films",)})


@settings(max_examples=150)
@given(st.lists(EDITS, max_size=12))
def test_any_edits_leave_a_sound_taxonomy(edits):
    result = DATED.edited(edits)
    assert check(result.taxonomy) == []
    assert skos_violations(result) == []
    for concept, own in result.taxonomy.parents.items():
        assert result.find(result.taxonomy.label(concept)) == concept
        assert len(under(result, concept)) == result.film_counts[concept]
        assert all(under(result, concept) <= under(result, parent) for parent in own)


@given(st.lists(EDITS, max_size=8), st.sampled_from(list(CATEGORIES)), NAMES, st.booleans())
def test_the_last_word_on_a_film_holds(edits, film, concept, is_in):
    last = Edit("include" if is_in else "exclude", film, concept, line=99)
    before, after = DATED.edited(edits), DATED.edited([*edits, last])
    if last not in dict(after.flagged):
        for iri in before.iris:
            assert under(after, iri) - {film} == under(before, iri) - {film}
        with suppress(InputError):  # a film may be excluded from a hidden concept, which cannot be listed
            assert (film in under(after, concept)) == is_in


@given(st.lists(EDITS, max_size=8))
def test_the_file_that_commands_write_gives_the_same_taxonomy(tmp_path_factory, edits):
    file = tmp_path_factory.mktemp("edits") / "edits.txt"
    edits = [edit._replace(line=0) for edit in edits]
    for edit in edits:
        with suppress(InputError):
            add_edit(file, edit, DATED)
    replayed, direct = DATED.edited(read_edits(file)), DATED.edited(edits)
    assert replayed.flagged == () and replayed.hierarchy == direct.hierarchy
    assert replayed.attributes.equals(direct.attributes)
