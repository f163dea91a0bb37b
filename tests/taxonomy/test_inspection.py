import random

import networkx as nx
import pytest

from cinetaxa.errors import InputError
from cinetaxa.taxonomy import (
    Taxonomy,
    check,
    explain,
    film_counts,
    listing,
    paths,
    redundancy,
    tree,
    tree_lines,
)
from cinetaxa.taxonomy.listings import LISTINGS
from tests.taxonomy.graphs import built, chain, edges_of, ladder, pairs, random_dag


def found(taxonomy, **options):
    return {finding.check: (finding.severity, finding.cases) for finding in check(taxonomy, **options)}


@pytest.mark.parametrize("seed", range(30))
def test_counts_paths_and_redundancy_agree_with_networkx(seed):
    taxonomy = random_dag(seed)
    graph = taxonomy.to_networkx()
    draw = random.Random(seed)
    carried = [(f"F{draw.randrange(20)}", draw.choice(list(graph))) for _ in range(40)]
    counts = film_counts(taxonomy, carried)
    for concept in graph:
        assert counts[concept] == len({film for film, own in carried if nx.has_path(graph, own, concept)})
        ways = [[step.concept for step in reversed(way)] for way in paths(taxonomy, concept)]
        assert len(ways[0]) - 1 == nx.shortest_path_length(graph, concept, "Film")
        assert all(nx.is_path(graph, way) and (way[0], way[-1]) == (concept, "Film") for way in ways)
    implied = sorted(graph.edges - nx.transitive_reduction(graph).edges)
    assert redundancy.redundant_edges(taxonomy) == (implied, 0)
    assert len(tree(taxonomy)) == len(edges_of(taxonomy)) + 1


def test_the_tree():
    taxonomy = built(pairs("A Film, B Film, Z Film, C A, C B, D C, E D"), inferred=frozenset({("C", "B")}))
    films = film_counts(taxonomy, pairs("1 E, 2 B, 1 A"))
    assert list(tree_lines(tree(taxonomy, films, depth=3, width=2))) == [
        "Film (2 films)",
        "├── B (2 films)",
        "│   └── C (1 film, inferred)",
        "│       └── D (1 film, 1 subconcept)",
        "├── A (1 film)",
        "│   └── C (1 film, opened elsewhere)",
        "└── … and 1 more",
    ]


def test_many_parents_do_not_multiply_the_output():
    taxonomy = built(ladder(200))
    assert len(list(tree_lines(tree(taxonomy)))) == taxonomy.edge_count + 1
    assert len(paths(taxonomy, "A200")) == 2
    assert "redundant-edges" not in found(taxonomy)


def test_a_chain_ten_thousand_deep():
    taxonomy = built(chain(10_000))
    lines = list(tree_lines(tree(taxonomy)))
    assert (len(lines), lines[-1].strip()) == (10_001, "[10000] C10000")
    assert max(map(len, lines)) < 150
    assert len(paths(taxonomy, "C10000")[0]) == 10_001
    assert film_counts(taxonomy, [("F", "C10000")])["Film"] == 1


def test_shortcuts_along_a_chain_need_no_search(monkeypatch):
    monkeypatch.setattr(redundancy, "_STEPS", 0)
    monkeypatch.setattr(redundancy, "_STEPS_PER_EDGE", 0)
    edges, unexamined = redundancy.redundant_edges(built(chain(10_000, shortcuts=True)))
    assert (len(edges), unexamined) == (9_999, 0)
    dense = built(pairs("A Film, B A, X Film, C B, C X"))
    assert any("incomplete" in finding.message for finding in check(dense))


def test_explain():
    taxonomy = built(
        pairs("A Film, B A, B Film"), ["Lost"], inferred=frozenset({("B", "A")}), cut=(("A", "B"),)
    )
    assert list(explain(taxonomy, "B")) == ["Film > B", "Film > A > B (inferred)"]
    assert list(explain(taxonomy, "B", 1))[1].startswith("… and 1 more")
    assert "under B: cut" in list(explain(taxonomy, "A"))[1]
    assert list(explain(taxonomy, "Film")) == ["Film"]
    assert next(explain(taxonomy, "Lost")).startswith(f"Lost is an orphan in {taxonomy.name}:")


def test_a_clean_taxonomy_has_no_findings():
    assert check(built(pairs("Films Film, Noir Films"), topic="film")) == []


def test_warnings_and_notes():
    edges = pairs("Films Film, War_films Films, War_films Film, Paris Films, Streets Paris, Noir Films")
    labels = {name: name for edge in edges for name in edge} | {"Noir": "films"}
    taxonomy = built(edges, ["Lost"], labels=labels, topic="film", cut=(("Film", "Noir"),), stopped="a limit")
    assert found(taxonomy) == {
        "orphans": ("warning", (("Lost",),)),
        "cycles": ("warning", (("Film", "Noir"),)),
        "stopped": ("warning", ()),
        "missing-labels": ("warning", (("Lost",),)),
        "drift": ("warning", (("Paris",),)),
        "duplicate-labels": ("info", (("Films", "Noir"),)),
        "redundant-edges": ("info", (("War_films", "Film"),)),
    }
    assert "drift" not in found(taxonomy, topic="film|paris")
    with pytest.raises(InputError, match="regular expression"):
        check(taxonomy, topic="(")


def test_errors():
    assert found(built(pairs("A Film, A B, B A"))) == {"cycles": ("error", (("A", "B"),))}
    assert found(built(pairs("A Film, A A"))) == {"cycles": ("error", (("A",),))}
    assert found(Taxonomy("t", ("R",), {"R": (), "A": ("X",)}, {})) == {
        "dangling-edges": ("error", (("A", "X"),))
    }
    assert found(built(pairs("A Film"), "XYZ"))["orphans"][0] == "error"
    assert found(built(chain(3), topic="film"))["drift"] == ("error", (("C1",),))


def test_listings():
    taxonomy = built(
        pairs("A Film, B A"),
        ["Lost"],
        labels={"A": "Ay"},
        inferred=frozenset({("B", "A")}),
        cut=(("A", "B"),),
        excluded=("Stubs",),
    )
    films = film_counts(taxonomy, pairs("1 B, 2 A, 3 Lost"))
    tables = {what: listing(taxonomy, what, films).to_csv(index=False).split() for what in LISTINGS}
    assert tables == {
        "cut": ["child,parent,child_label,parent_label", "A,B,Ay,B"],
        "inferred": ["child,parent,child_label,parent_label", "B,A,B,Ay"],
        "edges": ["child,parent,child_label,parent_label,inferred", "A,Film,Ay,Film,False", "B,A,B,Ay,True"],
        "orphans": ["concept,label,films", "Lost,Lost,1"],
        "excluded": ["concept,label", "Stubs,Stubs"],
        "concepts": ["concept,label,depth,films", "A,Ay,1,2", "B,B,2,1", "Film,Film,0,2", "Lost,Lost,,1"],
    }
    assert list(listing(taxonomy, "concepts")) == ["concept", "label", "depth"]
    with pytest.raises(InputError, match="Choose from: cut, inferred"):
        listing(taxonomy, "films")
