from dataclasses import replace

import networkx as nx
import pytest
from hypothesis import given, settings, strategies as st

from benchmarks.orphans import inferred, misses, real_parents
from cinetaxa.errors import CheckError, InputError
from cinetaxa.taxonomy import extract, film_taxonomy
from cinetaxa.taxonomy.recipe_tables import Repair, Rule
from cinetaxa.taxonomy.repair import infer_parents
from tests.taxonomy.graphs import (
    CATEGORY,
    DBPEDIA,
    FILM,
    chain,
    downward,
    drifting,
    edges_of,
    for_films,
    pairs,
    short,
    short_edges,
    source_of,
    triples,
    walked,
)

BOTH_WAYS = pytest.mark.parametrize("recipe", [DBPEDIA, downward(DBPEDIA)], ids=["up", "down"])


@settings(max_examples=250)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 4, 6, 12, 100]), st.booleans(), st.booleans())
def test_walking_up_finds_what_walking_down_finds(seed, max_depth, exclusions, second_root):
    edges, films = drifting(seed)
    roots = [CATEGORY + "Film"]
    if second_root:
        edges += [("N1_films", "Second"), ("Second", edges[seed % len(edges)][0])]
        roots.append(CATEGORY + "Second")
    recipe = DBPEDIA.with_options(roots=roots, max_depth=max_depth, exclusions=exclusions)
    labels = {name: name.lower() for edge in edges for name in edge}
    with source_of(triples(edges, films, labels)) as source:
        up, carried = film_taxonomy(recipe, source, [FILM + film for film in films])
        down = extract(recipe, source).pruned(concept for own in carried.values() for concept in own)
    assert (up.roots, up.parents, up.cut) == (down.roots, down.parents, down.cut)
    assert down.labels.items() <= up.labels.items()


def test_an_ancestor_may_lie_more_levels_above_a_film_than_the_depth_limit():
    taxonomy, _ = for_films(chain(3000, shortcuts=True), {"F": ["C3000"]}, max_depth=2)
    assert len(taxonomy.parents) == 3001


def test_the_depth_limit_and_exclusions_bound_the_walk_up():
    away = [(f"Away{step}", f"Away{step + 1}") for step in range(500)]
    edges = pairs("Films Film, Noir Films, Noir Away0, Noir Actors, Actors Wide, Film Art, Art Wide")
    edges += away + [("Wide", f"Wide{number}") for number in range(500)]
    recipe = DBPEDIA.model_copy(update={"max_concepts": 20})
    taxonomy, _ = for_films(edges, {"F": ["Noir"]}, recipe)
    assert short(taxonomy.parents) == ["Film", "Films", "Noir"]
    assert taxonomy.stopped == "the depth limit of 12"
    with pytest.raises(CheckError, match="size budget"):
        for_films(edges, {"F": ["Noir"]}, recipe, exclusions=False)


@BOTH_WAYS
def test_only_maintenance_patterns_remove_a_direct_attribute(recipe):
    edges = pairs(
        "Films Film, Unused Films, Comedy Films, Film_albums Films, Film_stubs Films, Film_noir Lost"
    )
    films = {"A": ["Comedy", "Film_noir", "Film_albums", "Film_stubs"], "B": []}
    taxonomy, carried = for_films(edges, films, recipe)
    assert {film: short(own) for film, own in carried.items()} == {
        FILM + "A": ["Comedy", "Film_albums", "Film_noir"],
        FILM + "B": [],
    }
    assert short_edges(edges_of(taxonomy)) == pairs("Comedy Films, Films Film")
    assert short(taxonomy.orphans) == ["Film_albums", "Film_noir"]
    assert short(taxonomy.excluded) == ["Film_albums", "Film_stubs"]
    assert not taxonomy.stopped


@BOTH_WAYS
def test_a_category_past_the_depth_limit_is_an_orphan_and_the_walk_says_so(recipe):
    taxonomy, _ = for_films(chain(3), {"F": ["C3"]}, recipe, max_depth=2)
    assert (short(taxonomy.orphans), taxonomy.stopped) == (["C3"], "the depth limit of 2")


@BOTH_WAYS
def test_a_root_without_children_is_an_error(recipe):
    with pytest.raises(InputError, match="has no children"):
        for_films(pairs("A B"), {"F": ["A"]}, recipe)


GENRES = pairs("Films Film, Comedy_films Films, American_films Films, American_comedy_films Comedy_films")
ORPHANS = {"F": ["1990s_American_comedy_films", "1994_American_comedy_films", "Film_noir"]}


def test_orphans_are_repaired_alike_both_ways():
    labels = {"American_comedy_films": "US comedies"}
    taxonomy, _ = for_films(GENRES, ORPHANS, labels=labels)
    assert short_edges(taxonomy.inferred) == pairs(
        "1990s_American_comedy_films American_comedy_films,"
        "1994_American_comedy_films 1990s_American_comedy_films"
    )
    assert taxonomy.inferred < set(edges_of(taxonomy))
    assert taxonomy.depths[CATEGORY + "1994_American_comedy_films"] == 5
    assert short(taxonomy.orphans) == ["Film_noir"]
    assert taxonomy.label(CATEGORY + "American_comedy_films") == "US comedies"
    assert replace(for_films(GENRES, ORPHANS, downward(DBPEDIA), labels)[0], stopped="") == taxonomy


def test_repair_can_be_turned_off_and_is_no_part_of_extract():
    taxonomy, _ = for_films(GENRES, ORPHANS, repair=False)
    assert (short(taxonomy.orphans), taxonomy.inferred) == (ORPHANS["F"], frozenset())
    assert not walked([*GENRES, ("1990s_comedy_films", "Lost")]).inferred


def test_repair_keeps_to_the_depth_limit_and_leaves_rooted_categories_alone():
    films = {"F": [*ORPHANS["F"], "American_comedy_films"]}
    taxonomy, _ = for_films(GENRES, films, max_depth=3)
    assert taxonomy.height == 3
    assert short(taxonomy.parents[CATEGORY + "American_comedy_films"]) == ["Comedy_films"]


@BOTH_WAYS
def test_the_sources_edges_between_repaired_orphans_count_and_are_not_called_inferred(recipe):
    real = pairs("1994_comedy_films 1990s_comedy_films, Slackers 1994_comedy_films")
    edges = [*GENRES, *real, ("1990s_comedy_films", "Slackers")]
    taxonomy, _ = for_films(edges, {"F": ["1990s_comedy_films", "1994_comedy_films", "Slackers"]}, recipe)
    assert short_edges(taxonomy.inferred) == pairs("1990s_comedy_films Comedy_films")
    assert set(real) < set(short_edges(edges_of(taxonomy)))
    assert short_edges(taxonomy.cut) == pairs("1990s_comedy_films Slackers")


@settings(max_examples=80)
@given(st.randoms(use_true_random=False), st.integers(3, 6))
def test_repair_is_sound_whatever_the_source_says_of_the_orphans(draw, max_depth):
    whens, wheres = ("", "1990s_", "1994_", "1995_"), ("French_", "American_", "British_")
    names = [f"{when}{where}comedy_films" for when in whens for where in wheres]
    edges = GENRES + [(draw.choice(names), draw.choice(names)) for _ in range(draw.randint(0, 12))]
    films = {"F": draw.sample(names, 8)}
    taxonomy, _ = for_films(edges, films, max_depth=max_depth)
    down, _ = for_films(edges, films, downward(DBPEDIA), max_depth=max_depth)
    assert replace(down, stopped=taxonomy.stopped) == taxonomy
    assert nx.is_directed_acyclic_graph(taxonomy.to_networkx())
    assert taxonomy.height <= max_depth
    assert not any(taxonomy.parents[orphan] for orphan in taxonomy.orphans)
    assert set(short_edges(edges_of(taxonomy))) - set(edges) == set(short_edges(taxonomy.inferred))


def test_rules_that_go_round_in_a_circle_make_no_cycle():
    rules = [Rule(pattern="A", parents=["B", "Films"]), Rule(pattern="B", parents=["A", "B"])]
    recipe = DBPEDIA.model_copy(update={"repair": Repair(rules=rules)})
    taxonomy, _ = for_films(GENRES, {"F": ["A", "B"]}, recipe)
    assert not taxonomy.orphans
    assert nx.is_directed_acyclic_graph(taxonomy.to_networkx())


EXISTING = """Films Comedy_films American_films French_films War_films Fiction_films Fox_films Arts_films
Football_films Civil_War_films New_Wave_films Sports_films Films_based_on_actual_events 1990s_films
Films_directed_by_Oliver_Stone Pictures_films Films_by_director"""


@pytest.mark.parametrize(
    ("name", "parents"),
    [
        ("1994_films", "1990s_films"),
        ("1990s_French_comedy_films", "Comedy_films French_films"),
        ("Sports_films_based_on_actual_events", "Films_based_on_actual_events Sports_films"),
        ("Films_directed_by_Agnès_Varda", "Films_by_director"),
        ("American_football_films", ""),
        ("American_Civil_War_films", ""),
        ("French_New_Wave_films", ""),
        ("20th_Century_Fox_films", ""),
        ("1492_Pictures_films", ""),
        ("Non-fiction_films", ""),
        ("Science_fiction_films", ""),
        ("Martial_arts_films", ""),
        ("Star_Wars_films", ""),
        ("Video_games_based_on_films_directed_by_Oliver_Stone", ""),
    ],
)
def test_what_a_name_implies(name, parents):
    existing = {CATEGORY + name for name in EXISTING.split()}
    assert (
        short(infer_parents(CATEGORY + name, DBPEDIA.repair.rules, existing.__contains__)) == parents.split()
    )


def test_precision_on_real_edges(real_data):
    parents = real_parents(real_data)
    edges = inferred(parents, DBPEDIA.repair.rules)
    assert len(edges) > 500
    assert len(misses(parents, edges)) / len(edges) < 0.15
