import gzip
import random
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import pyoxigraph
import pytest
import rdflib
from rdflib.namespace import RDF, SKOS

from cinetaxa.errors import InputError
from cinetaxa.taxonomy import Taxonomy, diff, write_skos
from cinetaxa.taxonomy.changes import Move, Relabelling
from tests.taxonomy.graphs import CATEGORY, built, edges_of, pairs, random_dag

FILM, CAFE, BOB, ORPHAN = (CATEGORY + name for name in ("Film", "Café_films", "What_About_Bob%3F", "日本"))
SAMPLE = Taxonomy(
    name="my films",
    roots=(FILM,),
    parents={CAFE: (FILM,), FILM: (), BOB: (CAFE, FILM), ORPHAN: ()},
    labels={FILM: 'A "quoted" \\ <b> & Ω'},
    cut=((FILM, BOB),),
    inferred=frozenset({(BOB, CAFE)}),
    stopped="the depth limit of 2",
    excluded=(CATEGORY + "Stubs",),
    language="en",
    licence="https://creativecommons.org/licenses/by-sa/3.0/",
    topic="film",
)


@pytest.mark.parametrize("seed", range(10))
def test_distances_agree_with_networkx(seed):
    taxonomy = random_dag(seed)
    graph = taxonomy.to_networkx()
    assert sorted(graph.edges) == edges_of(taxonomy)
    lengths = dict(nx.all_pairs_shortest_path_length(graph))
    for concept in graph:
        assert taxonomy.ancestors(concept) | {concept: 0} == lengths[concept]
        below = {other: own[concept] for other, own in lengths.items() if concept in own and other != concept}
        assert taxonomy.descendants(concept) == below
    assert taxonomy.height == max(own["Film"] for own in lengths.values())


@pytest.mark.parametrize(
    ("text", "iri"),
    [
        (f"<{CAFE}>", CAFE),
        ("CAFE FILMS ", CAFE),
        ("Category:Café_films", CAFE),
        ("Category:Café films", CAFE),
        ("dbc:Café_films", CAFE),
        ("https://en.wikipedia.org/wiki/Category:Caf%C3%A9_films", CAFE),
        ("https://dbpedia.org/page/Category:Film", FILM),
        ("what about bob", BOB),
        ("What_About_Bob%3F", BOB),
        ("Film", FILM),
        ('a "quoted" \\ <b> & ω', FILM),
    ],
)
def test_find(text, iri):
    assert SAMPLE.find(text) == iri


def test_find_folds_letters_that_have_no_separate_accent():
    assert replace(SAMPLE, labels={BOB: "Brødre"}).find("brodre") == BOB


def test_find_refuses_to_guess():
    with pytest.raises(InputError, match="Nearest: Café films"):
        SAMPLE.find("cafe flims")
    twins = replace(SAMPLE, labels={CAFE: "Drama", BOB: "drama"})
    assert twins.find("drama") == BOB
    with pytest.raises(InputError, match="names 2 concepts"):
        twins.find("DRAMA")
    with pytest.raises(InputError, match="No concept"):
        SAMPLE.find("")


def test_save_and_open(tmp_path):
    SAMPLE.save(tmp_path)
    assert Taxonomy.open(tmp_path) == SAMPLE
    assert set(rdflib.Graph().parse(tmp_path / "taxonomy.nt")) == set(SAMPLE.to_rdflib())
    (tmp_path / "taxonomy.json").write_text('{"format": 1, "na')
    with pytest.raises(InputError, match="damaged"):
        Taxonomy.open(tmp_path)


def test_the_saved_record_keeps_its_layout_because_snapshot_ids_hash_it(tmp_path):
    built([("É", "Film")]).save(tmp_path)
    assert (tmp_path / "taxonomy.json").read_text("utf-8") == (
        '{"format":1,"name":"test","roots":["Film"],"stopped":"","language":"","licence":"","topic":"",'
        '"cut":[],"inferred":[],"excluded":[],"concepts":["Film","É"],"labels":["Film","É"],"parents":[[],[0]]}'
    )


def test_opening_and_checking_a_taxonomy_imports_no_graph_library(tmp_path):
    SAMPLE.save(tmp_path)
    code = (
        "import sys; from cinetaxa.taxonomy import Taxonomy, check, tree;"
        "taxonomy = Taxonomy.open(sys.argv[1]); check(taxonomy); tree(taxonomy);"
        "print(*{'networkx', 'rdflib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split() == []


def test_skos_holds_the_hierarchy_and_marks_what_was_changed():
    graph = SAMPLE.to_rdflib()

    def related(predicate):
        return sorted((str(s), str(o)) for s, o in graph.subject_objects(rdflib.URIRef(predicate)))

    assert related(SKOS.broader) == edges_of(SAMPLE)
    assert related("urn:cinetaxa:terms#inferredParent") == [(BOB, CAFE)]
    assert related("urn:cinetaxa:terms#cutParent") == [(FILM, BOB)]
    assert [text for _, text in related("urn:cinetaxa:terms#stopped")] == [SAMPLE.stopped]
    assert set(map(str, graph.subjects(RDF.type, SKOS.Concept))) == set(SAMPLE.parents)
    assert graph.value(rdflib.URIRef(FILM), SKOS.prefLabel) == rdflib.Literal(SAMPLE.labels[FILM], lang="en")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("packed", ["", ".gz"])
@pytest.mark.parametrize(
    ("extension", "syntax"),
    [("nt", "nt"), ("TTL", "turtle"), ("rdf", "xml"), ("xml", "xml"), ("jsonld", "json-ld")],
)
def test_each_syntax_gives_the_same_triples_and_the_same_bytes_again(tmp_path, extension, syntax, packed):
    first, second = (tmp_path / f"{name}.{extension}{packed}" for name in "ab")
    write_skos(SAMPLE, first)
    write_skos(SAMPLE, second)
    assert first.read_bytes() == second.read_bytes()
    data = gzip.decompress(first.read_bytes()) if packed else first.read_bytes()
    assert set(rdflib.Graph().parse(data=data, format=syntax)) == set(SAMPLE.to_rdflib())


AWKWARD = [
    *"aZ9é日😀 %#?/:@.-_~&'<>\"{}|^`\\[]()\t\n\r\0\x0b\x7f\x85\xa0\u2028\ue000\ufffe\U0001ffff",
    *("%2", "%41", "//", "..", "]]>", "&amp;", '"""', "\\u0041"),
]


def awkward_taxonomy(seed):
    draw = random.Random(seed)

    def text():
        return "".join(draw.choices(AWKWARD, k=draw.randint(1, 6)))

    starts = [CATEGORY, CATEGORY, "http://", "urn:x:", "tag:x,2020:", ""]
    root, *others = dict.fromkeys(f"{draw.choice(starts)}{text()}{n}{text()}" for n in range(25))
    return Taxonomy(
        name=text(),
        roots=(root,),
        parents={root: (), **dict.fromkeys(others, (root,))},
        labels={concept: text() for concept in others[::2]},
        cut=((root, others[0]),),
        inferred=frozenset({(others[1], root)}),
        stopped=text(),
        language=draw.choice(["", "en"]),
        licence=draw.choice(["", "https://"]) + text(),
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("extension", "syntax"), [("nt", "nt"), ("ttl", "turtle"), ("rdf", "xml"), ("jsonld", "json-ld")]
)
def test_skos_parses_whatever_iris_and_labels_the_source_gave(tmp_path, extension, syntax):
    path = tmp_path / f"taxonomy.{extension}"
    for seed in range(20):
        taxonomy = awkward_taxonomy(seed)
        write_skos(taxonomy, path)
        graph = rdflib.Graph().parse(path, format=syntax)
        assert len(list(pyoxigraph.parse(path=path))) == len(graph), seed
        assert len(set(graph.subjects(RDF.type, SKOS.Concept))) == len(taxonomy.parents), seed
        assert len(list(graph.subject_objects(SKOS.broader))) == taxonomy.edge_count, seed


def test_rdflib_reads_a_concept_that_ends_in_a_full_stop_in_a_prefixed_namespace(tmp_path):
    write_skos(built([(f"{SKOS}Inc.", "Film")]), tmp_path / "a.ttl")
    assert SKOS.Concept in rdflib.Graph().parse(tmp_path / "a.ttl").objects(rdflib.URIRef(f"{SKOS}Inc."))


def test_an_illegal_iri_is_encoded(tmp_path):
    taxonomy = replace(SAMPLE, parents={**SAMPLE.parents, CATEGORY + '100% "real">': (FILM,)})
    write_skos(taxonomy, tmp_path / "a.ttl")
    subjects = set(map(str, rdflib.Graph().parse(tmp_path / "a.ttl").subjects()))
    assert CATEGORY + "100%25%20%22real%22%3E" in subjects


def test_an_unknown_extension_writes_nothing(tmp_path):
    with pytest.raises(InputError, match=r"\.jsonld"):
        write_skos(SAMPLE, tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())


def test_diff():
    old = built(pairs("A Film, B Film, C A, Gone B"), labels={"A": "Ay", "B": "B"})
    new = built(pairs("A Film, B Film, C A, C B, New B"), labels={"A": "Eh"})
    changes = diff(old, new)
    assert (changes.added, changes.removed) == (("New",), ("Gone",))
    assert changes.moved == (Move("C", ("A",), ("A", "B")),)
    assert changes.relabelled == (Relabelling("A", "Ay", "Eh"),)
    assert changes and not diff(new, new)


def test_at_or_above_and_at_or_below():
    taxonomy = built(pairs("A Film, B Film, C A, C B, D C, E B"), ["Lost"])
    assert taxonomy.at_or_above(iter(["C", "Lost", "Unknown"])) == {"C", "A", "B", "Film", "Lost", "Unknown"}
    assert taxonomy.at_or_below(["A", "E", "Unknown"]) == {"A", "C", "D", "E", "Unknown"}
    assert taxonomy.at_or_above([]) == taxonomy.at_or_below([]) == set()
