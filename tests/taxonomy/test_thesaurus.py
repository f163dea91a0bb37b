"""`extract skos`, on the shapes in which thesauri are published."""

import random
from pathlib import Path

import networkx
import pyoxigraph
import pytest

from cinetaxa.sparql import Access, open_source
from cinetaxa.taxonomy import extract, load_recipe, write_skos
from cinetaxa.workspace import Workspace
from tests.sparql import oxigraph
from tests.sparql.virtuoso import virtuoso  # noqa: F401

EX = "http://example.org/genres/"
HEAD = f"""@prefix : <{EX}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix iso: <http://purl.org/iso25964/skos-thes#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix gvp: <http://vocab.getty.edu/ontology#> . @prefix mads: <http://www.loc.gov/mads/rdf/v1#> .
"""
GROUPED = """
:s a skos:ConceptScheme ; skos:hasTopConcept :a . :x skos:topConceptOf :t . :b skos:broader :a .
:c skos:broader :b . :y skos:broader :x .
:z a skos:Concept ; skos:inScheme :t . :y a skos:Concept ; skos:inScheme :t .
:domain a skos:Collection ; skos:inScheme :s ; skos:member :group .
:group a skos:Collection ; skos:member :b, :c, :y ."""
# Each shape, with its edges as `child<parent` and its roots as bare names.
SHAPES = {
    "either way": (":b skos:broader :a . :a skos:narrower :c . :c skos:narrower :d .", "a b<a c<a d<c"),
    "schemes and collections": (GROUPED, "a b<a c<b x y<x z"),
    "loose": (
        ":a a skos:Concept . :b skos:inScheme :s . :Genre rdfs:subClassOf skos:Concept . :c a :Genre .",
        "a b c",
    ),
    "top concept with a parent": (":b skos:topConceptOf :s ; skos:broader :a .", "a b<a"),
    "closure": (
        ":b skos:broaderTransitive :a, :b . :c skos:broaderTransitive :a . :b skos:narrowerTransitive :c .",
        "a b<a c<b",
    ),
    "stated shortcut": (
        ":b skos:broader :a . :c skos:broader :a, :b ; skos:broaderTransitive :a .",
        "a b<a c<a c<b",
    ),
    "ISO 25964": (
        ":b iso:broaderGeneric :a . :a iso:narrowerPartitive :c ; iso:subordinateArray :by, :empty . "
        ":by skos:member :d, :e . :e skos:broader :b .",
        "a b<a c<a d<a e<b",
    ),
    "node label": (":a skos:narrower :by . :by a skos:Collection ; skos:member :b .", "a b<a"),
    "Getty and MADS": (":b gvp:broaderPreferred :a . :c mads:hasBroaderAuthority :b .", "a b<a c<b"),
    "cycle": (":a skos:broader :b . :b skos:broader :a, :b ; skos:topConceptOf :s .", "b a<b"),
    "classes": (
        ":a a owl:Class ; rdfs:subClassOf owl:Thing . :c a owl:Class . "
        ":b rdfs:subClassOf :a, [ a owl:Restriction ] .",
        "a b<a c",
    ),
}


def shape(taxonomy):
    edges = {f"{child}<{parent}" for child, parents in taxonomy.parents.items() for parent in parents}
    return {text.replace(EX, "") for text in (*edges, *taxonomy.roots)}


def walked(location, cache, **options):
    with open_source([location], Access(cache)) as source:
        return extract(load_recipe("skos").with_options(**options), source)


@pytest.fixture
def read(tmp_path):
    def run(turtle, **options):
        (tmp_path / "t.ttl").write_text(HEAD + turtle, encoding="utf-8")
        return walked(tmp_path / "t.ttl", tmp_path, **options)

    return run


@pytest.fixture
def extracted(cli):
    """Runs `extract skos` on a file's text, and returns the taxonomy, its N-Triples and the messages."""

    def run(text, *options, name="t.ttl"):
        Path(name).write_text(text, encoding="utf-8")
        outcome = cli("extract", "skos", "--source", name, "-o", "out.nt", *options)
        assert outcome.code == 0, outcome.err
        return Workspace().taxonomy("skos"), Path("out.nt").read_text(encoding="utf-8"), outcome.err

    return run


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_is_read_and_reads_back(read, tmp_path, caplog, name):
    turtle, expected = SHAPES[name]
    taxonomy = read(turtle)
    assert shape(taxonomy) == set(expected.split()) and not caplog.text
    write_skos(taxonomy, tmp_path / "back.rdf")
    assert shape(walked(tmp_path / "back.rdf", tmp_path)) == shape(taxonomy)


@pytest.mark.parametrize(
    ("root", "depth", "expected"),
    [
        ("b", None, "b c<b"),
        ("s", None, "a b<a c<b"),
        ("s", 1, "a b<a"),
        ("t", None, "x y<x z"),
        ("domain", 1, "b c<b y"),
    ],
)
def test_a_root_may_be_a_concept_a_scheme_or_a_collection(read, root, depth, expected):
    taxonomy = read(GROUPED, roots=[EX + root], max_depth=depth)
    assert shape(taxonomy) == set(expected.split())
    assert bool(taxonomy.stopped) == (expected == "a b<a")


@pytest.mark.parametrize("seed", range(20))
def test_transitive_edges_are_reduced_and_no_concept_is_lost(read, seed):
    chance = random.Random(seed)
    pairs = [chance.sample("abcdefghij", 2) for _ in range(12)]
    graph = networkx.DiGraph(pairs if seed % 2 else list(map(sorted, pairs)))
    closure = networkx.transitive_closure(graph)
    taxonomy = read(
        "".join(f":{child} skos:broaderTransitive :{parent} ." for child, parent in closure.edges)
    )
    assert set(taxonomy.depths) == {EX + node for node in graph}
    stated = networkx.DiGraph([*taxonomy.to_networkx().edges, *taxonomy.cut])
    for node in graph:
        assert networkx.descendants(stated, EX + node) == {EX + n for n in networkx.descendants(graph, node)}
    if not seed % 2:
        assert len(stated.edges) == len(networkx.transitive_reduction(graph).edges)


LABELLED = """:top skos:narrower :a, :b, :c, :d, :e .
:a skos:prefLabel "Road movie"@en, "Roadmovie"@de, "Road film"@en-US ; rdfs:label "1.2 Road movie"@en .
:b skos:prefLabel "Heimatfilm"@de, "Film de terroir"@fr ; skos:exactMatch <http://other.org/b> .
:c skos:prefLabel "Kitchen sink drama"@en-GB . :d skos:prefLabel "Giallo" .
:e xl:prefLabel [ xl:literalForm "Polar"@fr ], [ xl:literalForm "Krimi"@de ] ."""


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ((), ['"Road movie"@en', '"Heimatfilm"@de', '"Krimi"@de']),
        (("--language", "fr"), ['"Road movie"@en', '"Film de terroir"@fr', '"Polar"@fr']),
        (("--language", "de-AT"), ['"Roadmovie"@de', '"Heimatfilm"@de', '"Krimi"@de']),
        (("--language", "en_US"), ['"Road film"@en-US', '"Heimatfilm"@de', '"Krimi"@de']),
    ],
)
def test_each_label_keeps_its_language(extracted, options, chosen):
    taxonomy, triples, _ = extracted(HEAD + LABELLED, *options)
    labels = {line.split(" ", 2)[2][:-2] for line in triples.splitlines() if "prefLabel" in line}
    assert labels == {*chosen, '"Kitchen sink drama"@en-GB', '"Giallo"', '"top"'}
    assert taxonomy.equivalents == {EX + "b": ("http://other.org/b",)}


def test_a_language_that_cannot_be_had_is_named(extracted, cli):
    assert "no label in it" in extracted(HEAD + LABELLED, "--language", "it")[2]
    assert "one language tag" in cli("extract", "skos", "--source", "t.ttl", "--language", "de,fr").err
    assert "omit --language" in cli("extract", "dbpedia", "--source", "t.ttl", "--language", "de").err


EDGE = f"<{EX}b> <http://www.w3.org/2004/02/skos/core#broader> <{EX}a>"
PROTEGE = f"""<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [ <!ENTITY w3 "http://www.w3.org" > <!ENTITY owl "&w3;/2002/07/owl#" > ]>
<rdf:RDF xmlns="&owl;" xml:base="{EX}"
  xmlns:rdf="&w3;/1999/02/22-rdf-syntax-ns#" xmlns:rdfs="&w3;/2000/01/rdf-schema#">
<Ontology rdf:about=""/> <Class rdf:about="b"><rdfs:subClassOf rdf:resource="a"/></Class> </rdf:RDF>"""
FILES = {
    "t.trig": HEAD + ":graph { :b skos:broader :a . }",
    "t.nq": f"{EDGE} <{EX}graph> .\n",
    "t.n3": HEAD + ":b skos:broader :a . { :c skos:broader :a } :saidBy :someone .",
    "t.jsonld": f'{{"@id": "{EX}graph", "@graph": [{{"@id": "{EX}b", '
    f'"http://www.w3.org/2004/02/skos/core#broader": {{"@id": "{EX}a"}}}}]}}',
    "self.ttl": HEAD + ":b skos:broader :a . <> a skos:ConceptScheme .",
    "relative.ttl": f"<x> <y> <z> . {EDGE} .",
    "no-language.rdf": PROTEGE.replace("</Class>", '<rdfs:label xml:lang="">B</rdfs:label></Class>'),
    "quotes.rdf": PROTEGE.replace('"', "'"),
    "turtle.owl": HEAD + ":b skos:broader :a .",
    "protege.owl": PROTEGE,
    "no-base.owl": PROTEGE.replace(f'xml:base="{EX}"', "")
    .replace('"b"', f'"{EX}b"')
    .replace('"a"', f'"{EX}a"'),
}


@pytest.mark.parametrize("name", FILES)
def test_every_syntax(extracted, name):
    assert shape(extracted(FILES[name], name=name)[0]) == {"a", "b<a"}


def test_an_illegal_iri_is_listed_and_costs_no_edge(extracted):
    turtle = f":b skos:broader :a ; skos:note <https://example.org/page#a?b#c> . <{EX}c d> skos:broader :a ."
    taxonomy, _, messages = extracted(HEAD + turtle)
    assert shape(taxonomy) == {"a", "b<a", "c%20d<a"}
    assert "line 5" in messages and "page#a?b#c" in messages


def test_a_folder_as_protege_leaves_it(tmp_path):
    text = PROTEGE.replace("?>", ' encoding="ISO-8859-1"?>').replace(
        "</Class>", '<rdfs:label xml:lang="fr_CA">Comédie</rdfs:label></Class>'
    )
    (tmp_path / "genres.owl").write_text(text, encoding="latin-1")
    (tmp_path / "catalog-v001.xml").write_text('<catalog prefer="public"/>')
    taxonomy = walked(tmp_path, tmp_path)
    assert (taxonomy.labels, taxonomy.language) == ({EX + "b": "Comédie"}, "fr-CA")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.owl", '<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        ("t.owl", "Prefix(:=<a:>)\nOntology(<a:b>)", "functional syntax"),
        ("t.ttl", HEAD + ":b skos:broader .", "line 5"),
        ("t.ttl", HEAD + f":b skos:broader <{EX}a ; skos:related <{EX}c> .", "line 5"),
        ("t.nq", f"{EDGE} <{EX}graph> .\n{EDGE}\n{EDGE} .\n", "line"),
        ("t.txt", HEAD, "rename"),
        ("t.ttl", HEAD + ":a :b :c .", "no SKOS concept"),
    ],
)
def test_slice_is_not_advised_for_what_it_refuses(cli, name, text, cause):
    Path(name).write_text(text)
    outcome = cli("extract", "skos", "--source", name)
    assert outcome.code == 2 and cause in outcome.err and "slice" not in outcome.err


def test_the_slice_that_is_advised_gives_the_whole_thesaurus(cli, read, tmp_path):
    whole = read(GROUPED + LABELLED + ":q a skos:Concept .")
    lines = pyoxigraph.serialize(pyoxigraph.parse(path="t.ttl"), format=pyoxigraph.RdfFormat.N_TRIPLES)
    Path("dump.nt").write_bytes(lines + b"<a:a> <a:b> .\n")
    assert "cinetaxa slice" in cli("extract", "skos", "--source", "dump.nt").err
    assert cli("slice", "dump.nt", "--for", "skos", "-o", "slice.nt").code == 0
    assert walked("slice.nt", tmp_path) == whole


def test_the_gate_compares_a_thesaurus_only_with_itself(extracted, cli):
    extracted(HEAD + GROUPED)
    extracted(HEAD + ":q skos:broader :r .", name="other.ttl")
    Path("t.ttl").write_text(HEAD + ":b skos:broader :a .")
    refused = cli("extract", "skos", "--source", "t.ttl")
    assert refused.code == 1
    assert cli(*refused.err.split("`")[1].split()[1:]).code == 0  # the command that it advises


def test_skos_is_offered_only_where_it_works(cli):
    assert "skos" in cli("extract", "--help").out
    assert "skos" not in cli("run", "--help").out + cli("link", "--help").out


def test_a_server_and_a_file_give_the_same(virtuoso, read, tmp_path):  # noqa: F811
    renamed = [f" {turtle}".replace(" :", f" :n{n}-") for n, (turtle, _) in enumerate(SHAPES.values())]
    many = "".join(f':g{n} skos:broader :g{n // 10} ; skos:prefLabel "Géne {n}"@fr .\n' for n in range(130))
    taxonomy = read("\n".join([*renamed, GROUPED, LABELLED, many]))
    url = virtuoso.load(tmp_path / "t.ttl")
    assert walked(url, tmp_path / "cache") == taxonomy
    options = {"roots": [EX + "t"], "language": "de"}
    assert walked(url, tmp_path / "cache", **options) == walked(tmp_path / "t.ttl", tmp_path, **options)


@pytest.mark.skipif(not oxigraph.PROGRAM, reason="the Oxigraph server is missing")
def test_a_named_graph_on_a_server(cli, tmp_path):
    Path("t.nq").write_text(FILES["t.nq"])
    with oxigraph.serving(tmp_path / "store", ["t.nq"]) as url:
        for arguments in ["skos"], ["skos", "--root", EX + "a"], ["dbpedia", "--root", EX + "a"]:
            outcome = cli("extract", *arguments, "--source", url)
            assert outcome.code == 2 and "default-graph-uri" in outcome.err
        assert cli("extract", "skos", "--source", f"{url}?default-graph-uri={EX}graph").code == 0
    assert shape(Workspace().taxonomy("skos")) == {"a", "b<a"}


def test_a_recipe_of_one_line_keeps_a_thesaurus_under_its_own_name(cli):
    Path("t.ttl").write_text(HEAD + GROUPED)
    Path("stw.toml").write_text(f'extends = "skos"\n[exclusions]\nconcepts = ["{EX}b"]')
    assert cli("extract", "stw.toml", "--source", "t.ttl").code == 0
    assert shape(Workspace().taxonomy("stw")) == {"a", "x", "y<x", "z"}
    assert cli("check-source", "skos", "--source", "t.ttl").code == 0
    Path("Curated.toml").write_text('extends = "skos"')
    assert "another `name`" in cli("extract", "Curated.toml", "--source", "t.ttl").err


def test_the_curated_taxonomy_reads_back(cli):
    assert cli("demo").code == 0
    assert cli("taxonomy", "skos", "curated", "-o", "curated.ttl").code == 0
    assert cli("extract", "skos", "--source", "curated.ttl").code == 0
    written, back = Workspace().taxonomy("curated"), Workspace().taxonomy("skos")
    assert shape(back) == shape(written) and len(back.parents) > 50
    assert back.labels == {concept: written.label(concept) for concept in written.parents}
