import bz2
import gzip
import io
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyoxigraph
import pytest
from hypothesis import given, strategies as st

from cinetaxa.dumps import blocks, slice_dumps, slicer
from cinetaxa.dumps.arrays import positions, take_lines
from cinetaxa.dumps.hashes import hash_terms
from cinetaxa.dumps.lines import unusual_lines
from cinetaxa.errors import InputError
from cinetaxa.rdf import RDF, reading
from cinetaxa.sparql import open_source
from cinetaxa.taxonomy import load_recipe
from tests.sparql import world
from tests.sparql.graphs import EX, access
from tests.sparql.world import BROADER, FB, LABEL, SUBJECT, TYPE, WD, WDT, O, R

NOISE = {
    "dbpedia": [
        f"<{R}Noise> {TYPE} <{O}Place> .",
        f'<{R}Noise> {LABEL} "Noise"@en .',
        f'<{R}Noise> <{O}abstract> "Says {BROADER} in its text"@en .',
        f"<{R}Noise> {SUBJECT} <{R}Category:Amber_9_films> .",
        f"<{R}Noise_alias> <{O}wikiPageRedirects> <{R}Noise> .",
        f'<{R}Amber_Story_100> <{O}runtime> "Noise" .',
        f"<{R}Amber_Story_100> <http://dbpedia.org/property/director> <{R}Noise> .",
        f"# <{R}Noise> {BROADER} <{R}Category:Film> .",
    ],
    "freebase": [
        f"<{FB}m.Noise>\t<{FB}type.object.type>\t<{FB}music.genre>\t.",
        f'<{FB}m.Noise>\t<{FB}type.object.name>\t"Noise"@en\t.',
        f'<{FB}m.f1>\t<{FB}type.object.name>\t"Noise"@de\t.',
        f"<{FB}m.g1>\t<{FB}media_common.media_genre.child_genres>\t<{FB}m.Noise>\t.",
        f"<{FB}m.Noise>\t<{FB}type.property.schema>\t<{FB}film.film.genre>\t.",
        f"<{FB}m.f1>\t<{FB}Noise.runtime>\t4.5\t.",
    ],
    "wikidata": [
        f"<{WD}Noise> <{WDT}P31> <{WD}Q5> .",
        f'<{WD}Noise> {LABEL} "Noise"@en .',
        f'<{WD}Noise> <{WDT}P345> "nm0000001" .',
        f"<{WD}Noise_band> <{WDT}P136> <{WD}Q1> .",
        f"<https://fr.wikipedia.org/wiki/Noise> <http://schema.org/about> <{WD}Q1000> .",
        *(f'<{WD}Q1000> {LABEL} "Noise"@{tag} .' for tag in ("de", "ceb", "en-gb", "zh-Hant", "be-tarask")),
    ],
}


@pytest.mark.parametrize("name", NOISE)
def test_a_slice_gives_what_the_whole_dump_gives(name, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    text, items = getattr(world, name)(30, 20)
    lines = [*text.splitlines(), *NOISE[name]]
    random.Random(0).shuffle(lines)
    dumps = [tmp_path / "a.nt.gz", tmp_path / "b.ttl.bzip2"]
    dumps[0].write_bytes(gzip.compress("\n".join(lines[::2]).encode()))
    dumps[1].write_bytes(bz2.compress("\r\n".join(lines[1::2]).encode()))
    report = slice_dumps(dumps, name, tmp_path / "slice.nt.gz")
    kept = gzip.decompress((tmp_path / "slice.nt.gz").read_bytes()).decode()
    assert "Noise" not in kept
    assert (report.read, report.kept, report.skipped, report.mended) == (len(lines), kept.count("\n"), 0, 0)
    results = []
    for side, files in ("dump", dumps), ("slice", [tmp_path / "slice.nt.gz"]):
        with open_source(files, access(tmp_path)) as source:
            results.append(world.products(load_recipe(name), source, items, tmp_path / side))
    assert results[0] == results[1] and results[0]["linked"] == len(items)


def test_bad_lines_are_mended_or_skipped_and_reported(cli, tmp_path):
    film, top = f'<{R}"Up" 100%>', f"<{R}Category:Film>"
    lines = [
        f"{film} {TYPE} <{O}Film> .",
        f'{film} {LABEL} "Up"@en .',
        f"{film} <{O}releaseDate> 2009 .",
        f"<{R}Caf\\u00E9>  {TYPE}\t <{O}Film>. # spaced <oddly>",
        f'<{R}Café> {LABEL} "Café"@en .',
        f'<{R}Café> <{O}abstract> "never closed .',
        f'<{R}Café> <{O}abstract> "bad \\x escape"@en .',
        f"<{R}Category:A {BROADER} {top} .",
        f"<{R}Category:B> {BROADER} {top} <{R}graph> .",
        f"<{R}Category:C> {BROADER} {top}",
        f'<{R}Other> {LABEL} "not kept, so not parsed \\x"@en .',
        "not a triple, and of no use",
        f'<{R}Café> <{O}abstract> "LATIN"@en .',
        f"<{R}Category:D> {BROADER} <{R}Category:Fi",
    ]
    Path("dump.ttl").write_bytes("\n".join(lines).encode().replace(b"LATIN", b"caf\xe9"))
    done = cli("slice", "dump.ttl", "--for", "dbpedia", "-o", "out.nt", "--problems", "bad.txt", "--json")
    report = json.loads(done.out)
    assert (done.code, report["read"], report["kept"], report["skipped"], report["mended"]) == (
        0,
        14,
        5,
        7,
        3,
    )
    assert "7 bad lines skipped" in done.err and "dump.ttl, line 8: skipped: " in done.err
    listed = sorted(int(line.split()[2][:-1]) for line in Path("bad.txt").read_text().splitlines())
    assert listed == [1, 2, 3, 6, 7, 8, 9, 10, 13, 14]
    kept = [(t.subject.value[len(R) :], t.object.value) for t in pyoxigraph.parse(path="out.nt")]
    up = "%22Up%22%20100%25"
    assert kept == [(up, O + "Film"), (up, "Up"), (up, "2009"), ("Café", O + "Film"), ("Café", "Café")]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
def test_standard_input_gives_the_same_bytes(cli, monkeypatch, pack):
    text = world.freebase(5, 5)[0].encode()
    Path("dump").write_bytes(text)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(pack(text)))))
    assert cli("slice", "-", "--for", "freebase", "-o", "a.nt.gz").code == 0
    assert cli("slice", "dump", "--for", "freebase", "-o", "b.nt.gz").code == 0
    assert Path("a.nt.gz").read_bytes() == Path("b.nt.gz").read_bytes()


EDGE = f"<{R}Category:A> {BROADER} <{R}Category:Film> .\n".encode()


@pytest.mark.parametrize(
    ("content", "output", "message"),
    [
        (gzip.compress(EDGE * 999)[:-20], "old.nt", "dump.nt is damaged or cut short"),
        (bz2.compress(EDGE * 999)[:-20], "old.nt", "dump.nt is damaged or cut short"),
        (
            b"@prefix ns: <http://rdf.freebase.com/ns/>.\n" + EDGE,
            "old.nt",
            "one triple a line with full IRIs",
        ),
        (b"<a:a> <a:b> <a:c> .\n", "old.nt", "is of use to the recipe"),
        (b"", "old.nt", "is of use to the recipe"),
        (b"x" * (9 << 20), "old.nt", "a line of over 8 MiB"),
        (EDGE, "dump.nt", "is an input of this command"),
        (EDGE, "out.rdf", "end its name in .nt"),
    ],
    ids=range(8),
)
def test_a_failure_is_one_message_and_spoils_no_file(cli, tmp_path, content, output, message):
    Path("dump.nt").write_bytes(content)
    Path("old.nt").write_text("old")
    done = cli("slice", "dump.nt", "--for", "dbpedia", "-o", output)
    assert done.code == 2 and message in done.err
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "dump.nt": content,
        "old.nt": b"old",
    }


def test_a_large_slice_is_not_taken_for_a_dump(cli, monkeypatch):
    monkeypatch.setattr(reading, "DUMP_BYTES", 100)
    monkeypatch.setattr(slicer, "DUMP_BYTES", 100)
    Path("dump.nt").write_bytes(EDGE)
    refused = cli("extract", "dbpedia", "--source", "dump.nt")
    assert refused.code == 2 and "cinetaxa slice dump.nt" in refused.err
    assert cli("slice", "dump.nt", "--for", "dbpedia", "-o", "slice.nt.bz2").code == 0
    assert cli("extract", "dbpedia", "--source", "slice.nt.bz2").code == 0


def test_a_folders_dumps_are_found_under_any_name(cli):
    Path("dumps").mkdir()
    Path("dumps/README.txt").write_text("Read me", "utf-16")
    refused = cli("slice", "dumps", "--for", "dbpedia", "-o", "slice.nt")
    assert refused.code == 2 and "holds no dump" in refused.err and ".txt" in refused.err
    for name, pack in ("a.nt", bytes), ("b.txt", bytes), ("rdf-latest.gz", gzip.compress):
        Path("dumps", name).write_bytes(pack(EDGE.replace(b":A>", f":{name}>".encode())))
    done = cli("slice", "dumps", "--for", "dbpedia", "-o", "slice.nt")
    assert "Kept 3 of 3 lines" in done.out and "not dumps, so not read: README.txt" in done.err


def test_slicing_loads_neither_rdflib_nor_pandas(tmp_path):
    (tmp_path / "dump.nt").write_bytes(EDGE)
    program = (
        "import sys; from cinetaxa.cli.main import main; "
        "code = main(['slice', 'dump.nt', '--for', 'dbpedia', '-o', 'slice.nt']); "
        "print(code, {'rdflib', 'pandas'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "0 set()"


def own_recipe(folder, pattern):
    prefix = f"BASE <{EX}> PREFIX : <{EX}>\nSELECT DISTINCT"
    (folder / "seeds.rq").write_text(f"# key: ?concept\n{prefix} ?concept ?x {{ {pattern} }}")
    (folder / "children.rq").write_text(
        f"# key: ?child\n{prefix} ?child ?parent {{ VALUES ?parent {{}} ?child :under ?parent }}"
    )
    (folder / "labels.rq").write_text(
        f"# key: ?concept\n{prefix} ?concept ?label {{ VALUES ?concept {{}} ?concept :name ?label }}"
    )
    roles = "".join(f'{role} = "{role}.rq"\n' for role in ("seeds", "children", "labels"))
    (folder / "own.toml").write_text(f'added_root = "All"\n[queries]\n{roles}')
    return load_recipe(folder / "own.toml")


PATTERNS = [
    "?concept :p :n0 ; :q ?x",
    "?concept :p/^:q|:r ?x . ?x :q :n0",
    "?concept :p/:q* :n0",
    ":n0 (:p|^:q)+ ?concept . ?concept :r ?x",
    "?concept :p ?x FILTER NOT EXISTS { ?x :q ?y . ?y :r :n1 }",
    "?concept :p :n0 FILTER(EXISTS { ?concept :q ?y FILTER NOT EXISTS { ?y :r [] } })",
    "?concept :p ?x MINUS { ?x :q :n0 }",
    "?concept :p :n0 OPTIONAL { ?concept :q ?x OPTIONAL { ?x :r ?y } FILTER(!BOUND(?y)) }",
    "?concept :p :n0 OPTIONAL { ?concept :q ?x } ?x :r :n1",
    "{ ?a :p :n0 } UNION { ?b :q :n1 } BIND(COALESCE(?a, ?b) AS ?concept)",
    "VALUES ?via { :p :q } ?concept ?via :n0",
    "VALUES ?concept { :n2 :n3 } OPTIONAL { ?concept :p ?x }",
    "{ SELECT ?concept (COUNT(?y) AS ?x) { ?concept :p ?y } GROUP BY ?concept } ?concept :q :n0",
    "?concept :p ?y ; :name ?x . ?other :name ?x ; :q :n0",
    '?concept :name ?x FILTER(LANG(?x) IN ("de", "fr") || ?concept = :n0)',
    '?concept :name ?x FILTER(LANGMATCHES(LANG(?x), "de"))',
    "?concept :p [ :q ?x ] . ?x :r ?concept",
    "{ SELECT ?concept { ?concept :p ?x } } ?concept :q ?x",
    "{ SELECT * { ?concept :p ?x } ORDER BY ?concept ?x LIMIT 9 } ?concept :q :n0",
    "{ select (sample(?a) as ?concept) { ?a :p :n0 filter(isIRI(?a)) } group by ?a } values ?x { 1 UNDEF }",
    "$concept <p> <n0>, ?x ;; <q> _:b.1 ; . _:b.1 :r [] .",
    "[ :p ?concept ; :r ?y ] . [ :r ?x ] :q ?concept",
    "?concept ^(:p/:q)?/(:r|^:p) :n0",
    "VALUES (?via ?x) { (:p :n0) (:q UNDEF) } ?concept ?via ?x",
    "?concept :name '1'@de, ?x FILTER(?x != \"\"\"} || ' \"\"\" && (LANG(?x) = 'EN' || LANG(?x) = 'en'))",
    '?concept :name ?x FILTER(!(LANG(?x) = "en")) FILTER(LANG(?x) NOT IN ("fr")) FILTER(1<2)',
    '?concept :p ?x FILTER STRSTARTS(STR(?x), "http") FILTER(?concept != :n1 || ?x = :n2)',
    "?concept ?via ?x FILTER(?via IN (:p, :q) && (?via != :p || ?x = :n0))",
    "?concept :p ?x BIND(EXISTS { ?x :q :n0 } AS ?has) FILTER(?has)",
    "?concept :p ?y OPTIONAL { ?y :q ?x FILTER NOT EXISTS { ?concept :r ?x } }",
    "?concept :list (:n0 ?x) OPTIONAL { ?concept a : ; :q -1.5e3, true }",
    "?concept :p ?x FILTER((1<2)&&3>2) ?x :q ?y",
    "?concept :p ?x FILTER(1<2&&(3>2)) ?x :q ?y FILTER(IF((1<2),3>2,false)) ?y :r ?z",
    "?concept :p ?नाम . ?नाम :q ?x OPTIONAL { ?x :r '1'^^:, 1.e3, <Heat_(film)>, :Smile_:\\) }",
]
NODES = [f"<{EX}n{n}>" for n in range(5)] + ["_:b"]
TRIPLE = st.tuples(st.sampled_from(NODES), st.sampled_from("pqr"), st.sampled_from(NODES))


@given(triples=st.lists(TRIPLE, min_size=8, max_size=30), pattern=st.sampled_from(PATTERNS))
def test_any_recipes_queries_find_the_same_in_the_slice(triples, pattern):
    check_same_answers(triples, pattern)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_each_kind_of_pattern(pattern):
    draw = random.Random(1)
    assert check_same_answers(
        [(s, p, o) for s in NODES for p in "pqr" for o in NODES if draw.random() < 0.3], pattern
    )


def check_same_answers(triples, pattern):
    triples = [*triples, (f"<{EX}a>", "under", f"<{EX}b>")]
    triples += [(node, "name", f'"{n % 3}"@{tag}') for n, node in enumerate(NODES) for tag in ("en", "de")]
    triples += [(NODES[1], "list", "_:l0"), ("_:l0", "first", NODES[0]), ("_:l0", "rest", "_:l1")]
    triples += [("_:l1", "first", NODES[2]), ("_:l1", "rest", f"<{RDF}nil>")]
    iris = {p: (str(RDF) if p in ("first", "rest") else EX) + p for _, p, _ in triples}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recipe = own_recipe(folder, pattern)
        (folder / "dump.nt").write_text("".join(f"{s} <{iris[p]}> {o} .\n" for s, p, o in triples))
        slice_dumps([folder / "dump.nt"], recipe, folder / "slice.nt")
        queries, answers = recipe.read_queries(), []
        for file in "dump.nt", "slice.nt":
            with open_source([folder / file], access(folder)) as source:
                seeds = source.select(queries["seeds"])
                answers.append((seeds, source.select(queries["labels"], [row[0] for row in seeds])))
    assert answers[0] == answers[1]
    return answers[0][0]


@pytest.mark.parametrize("gap", [" ", "  "])
@pytest.mark.parametrize(
    ("name", "spelled"),
    [
        ("Café", r"Caf\u00E9"),
        ("länge", r"l\u00e4nge"),
        ("Ärzteserien", r"\u00C4rzteserien"),
        ("𠮷", r"\U00020BB7"),
    ],
)
def test_a_querys_iris_are_found_where_the_dump_escapes_them(tmp_path, name, spelled, gap):
    lines = [[f"<{EX}{term}>" for term in triple] for triple in (("a", spelled, "b"), ("c", "p", spelled))]
    text = "".join(f"{gap.join(line)} .\n" for line in lines)
    (tmp_path / "dump.nt").write_text(text)
    recipe = own_recipe(tmp_path, f"{{ ?concept :{name} ?x }} UNION {{ ?concept :p :{name} }}")
    slice_dumps([tmp_path / "dump.nt"], recipe, tmp_path / "slice.nt")
    assert (tmp_path / "slice.nt").read_text() == text


def test_a_computed_concept_keeps_its_label(tmp_path):
    text = f'<{EX}a> <{EX}p> "b" .\n<{EX}b> <{EX}name> "B" .\n'
    (tmp_path / "dump.nt").write_text(text)
    recipe = own_recipe(tmp_path, "?a :p ?x BIND(IRI(CONCAT(STR(:), ?x)) AS ?concept)")
    slice_dumps([tmp_path / "dump.nt"], recipe, tmp_path / "slice.nt")
    assert (tmp_path / "slice.nt").read_text() == text


def test_blank_nodes_of_two_dumps_stay_apart(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.nt").write_text(f"_:x <{EX}under> <{EX}{name}> .\n")
    slice_dumps([tmp_path], own_recipe(tmp_path, "?concept :p ?x"), tmp_path / "slice.nt")
    assert len({triple.subject for triple in pyoxigraph.parse(path=tmp_path / "slice.nt")}) == 2


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("?concept ?p ?x", "can match any predicate"),
        ("?concept !:p ?x", "can match any predicate"),
        ("?concept :p ?y LATERAL { ?y :q ?x }", "goes beyond SPARQL 1.1"),
        ("<< ?concept :p ?y >> :q ?x", "goes beyond SPARQL 1.1"),
        ("?concept :p ?y {| :q ?x |}", "goes beyond SPARQL 1.1"),
        ("?concept " + "/".join(["(:p|:q)"] * 10) + " ?x", "over 1,000 alternatives"),
    ],
)
def test_a_query_that_cannot_be_sliced_by_is_refused(tmp_path, pattern, message):
    (tmp_path / "dump.nt").write_bytes(EDGE)
    with pytest.raises(InputError, match=message):
        slice_dumps([tmp_path / "dump.nt"], own_recipe(tmp_path, pattern), tmp_path / "slice.nt")


def test_the_call_lists_problems_but_not_over_a_dump(tmp_path):
    dump = tmp_path / "dump.nt"
    dump.write_text(f"<{R}A b> {BROADER} <{R}Category:Film> .\n")
    with pytest.raises(InputError, match="is a dump or the slice"):
        slice_dumps([dump], "dbpedia", tmp_path / "slice.nt", problems=dump)
    slice_dumps([dump], "dbpedia", tmp_path / "slice.nt", problems=tmp_path / "problems.txt")
    assert (tmp_path / "problems.txt").read_text().startswith(f"{dump}, line 1: mended: ")


def test_the_quick_check_of_lines_agrees_with_the_parser():
    draw = random.Random(0)
    plain = [
        EDGE.decode().strip(),
        f'<{R}A> {LABEL} "An (odd) name"@en .',
        f'<{R}A>\t{LABEL}\t"1"^^{world.DATE}\t.',
    ]
    lines = [bytearray(draw.choice(plain).encode()) for _ in range(5000)]
    for line in lines:
        line[draw.randrange(len(line))] = draw.choice([*range(10), *range(11, 130), 200])
    text = b"\n".join([b"", *lines, b""])
    unusual = unusual_lines(take_lines(text, positions(text, b"\n"), np.arange(len(lines))))
    assert 1000 < len(unusual) < 4000
    for row, line in enumerate(lines):
        if row in unusual:
            assert unusual[row] == line + b"\n"
        else:
            assert len(list(pyoxigraph.parse(bytes(line), pyoxigraph.RdfFormat.N_TRIPLES))) == 1


@given(st.lists(st.sampled_from([b">", b"a", b"a" * 15, b">" * 17])).map(b"".join))
def test_positions_finds_every_place_of_a_byte(text):
    assert positions(text, b">").tolist() == [at for at, byte in enumerate(text) if byte == ord(">")]


def test_terms_that_differ_slightly_have_different_hashes():
    terms = [b"x" * n for n in range(200)]
    terms += [b"x" * a + b"y" + b"x" * b + b"w" + b"x" * (140 - a - b) for a in range(70) for b in range(70)]
    terms += [f"<{WD}Q{n}>".encode() for n in range(100_000)]
    hashes = hash_terms(terms)
    assert len(set(hashes.tolist())) == len(terms)
    assert hash_terms(terms[::-1]).tolist() == hashes.tolist()[::-1]
