import gzip
import random
from unittest.mock import Mock

import networkx as nx
import pytest

from cinetaxa.errors import CheckError, InputError
from cinetaxa.taxonomy import cycles, extract, film_taxonomy, load_recipe
from cinetaxa.taxonomy.reader import HierarchyReader
from tests.taxonomy.graphs import (
    CATEGORY,
    DBPEDIA,
    chain,
    drifting,
    edges_of,
    pairs,
    short,
    short_edges,
    source_of,
    triples,
    walked,
)

FREEBASE = "@prefix : <http://rdf.freebase.com/ns/> .\n"
WIKIDATA = """@prefix : <http://www.wikidata.org/entity/> .
@prefix p: <http://www.wikidata.org/prop/direct/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"""


def depths_in(graph, limit=None):
    return nx.single_source_shortest_path_length(graph.reverse(), "Film", limit)


@pytest.mark.parametrize("batch", [3, 4096])
@pytest.mark.parametrize("seed", range(40))
def test_the_walk_is_the_source_less_a_minimal_cut(seed, batch, monkeypatch):
    monkeypatch.setattr(cycles, "_BATCH", batch)
    edges, _ = drifting(seed)
    limit = [3, 6, 100][seed % 3]
    taxonomy = walked(edges, max_depth=limit, exclusions=False)
    whole = nx.DiGraph(edges)
    depths = depths_in(whole, limit)
    kept, cut = short_edges(edges_of(taxonomy)), short_edges(taxonomy.cut)

    assert sorted(kept + cut) == sorted(whole.subgraph(depths).edges)
    assert {iri.removeprefix(CATEGORY): depth for iri, depth in taxonomy.depths.items()} == depths
    assert bool(taxonomy.stopped) == (len(depths_in(whole)) > len(depths))
    acyclic = nx.DiGraph(kept)
    assert nx.is_directed_acyclic_graph(acyclic)
    assert all(nx.has_path(acyclic, parent, child) for child, parent in cut)


def test_a_tangle_past_the_limit_is_still_cut_soundly_and_says_so(monkeypatch, caplog):
    monkeypatch.setattr(cycles, "_BATCH", 2)
    monkeypatch.setattr(cycles, "_MAX_EXACT", 4)
    draw = random.Random(0)
    edges = chain(40) + [(f"C{draw.randint(1, 40)}", f"C{draw.randint(1, 40)}") for _ in range(60)]
    taxonomy = walked(edges, max_depth=99)
    whole, acyclic = nx.DiGraph(edges), nx.DiGraph(short_edges(edges_of(taxonomy)))
    assert nx.is_directed_acyclic_graph(acyclic)
    assert depths_in(acyclic) == depths_in(whole)
    assert all(nx.has_path(whole, parent, child) for child, parent in short_edges(taxonomy.cut))
    assert "fewer cuts" in caplog.text


def test_a_chain_ten_thousand_deep_that_closes_on_itself():
    taxonomy = walked([*chain(10_000), ("C1", "C10000")], max_depth=20_000)
    assert taxonomy.height == 10_000
    assert short_edges(taxonomy.cut) == [("C1", "C10000")]


@pytest.mark.parametrize("edges", ["A B", "Film Art", "Film Film"])
def test_a_root_without_children_is_an_error(edges):
    with pytest.raises(InputError, match="Category:Film has no children in this source"):
        walked(pairs(edges))


def test_a_root_whose_children_are_all_excluded_is_an_error():
    with pytest.raises(InputError, match="no-exclusions"):
        walked(pairs("Film_actors Film"))


def test_an_excluded_name_may_be_a_root():
    taxonomy = walked(pairs("Divas Film_actors"), roots=[CATEGORY + "Film_actors"])
    assert short(taxonomy.parents) == ["Divas", "Film_actors"]


def test_a_root_below_another_keeps_its_edge():
    roots = [CATEGORY + name for name in ("Film", "Films", "Radio")]
    taxonomy = walked(pairs("Films Film, Noir Films, Plays Radio"), roots=roots)
    assert short(taxonomy.roots) == ["Film", "Radio"]
    assert short_edges(edges_of(taxonomy)) == pairs("Films Film, Noir Films, Plays Radio")
    assert not taxonomy.cut


def test_the_size_budget_fails_the_walk():
    recipe = DBPEDIA.model_copy(update={"max_concepts": 5})
    assert len(walked(chain(4), recipe).parents) == 5
    with pytest.raises(CheckError, match="size budget"):
        walked(chain(5), recipe)


def test_excluded_branches_are_listed_and_other_ways_in_stay_open():
    taxonomy = walked(pairs("Films Film, Film_people Film, Paris Film_people, Noir Film_people, Noir Films"))
    assert short_edges(edges_of(taxonomy)) == pairs("Films Film, Noir Films")
    assert short(taxonomy.excluded) == ["Film_people"]


KEPT = """Films; Film genres; Film noir; Films by director; Films about actors; United Artists films
Films based on novels; Films featuring anthropomorphic characters; Best Picture Academy Award winners
Films whose director won the Best Director Academy Award; Film scores by Hans Zimmer; Cinema of France
Animated features released by United Artists; Museums in popular culture; Films based on television series
Films set in schools; Films based on newspaper and magazine articles; Films about missing people; 1994 in film
Films featuring a Best Actor Academy Award-winning performance; Screenplays by Woody Allen; Toy Story
United Artists animated films; Riot Games animated short films"""
DRIFT = """Film people; American film actors; Film directors by nationality; People from Hollywood
Film production companies of India; Film schools in Poland; Video games based on films; Film characters
Songs written for films; Television series based on films; Best Actor Academy Award winners; Film soundtracks
Best Supporting Actress Academy Award winners; Cinemas and movie theaters; Novels based on films
1950 births; Populated places in Ohio; Main topic classifications; Books about film"""
UPKEEP = """Articles containing video clips; All articles lacking sources; Use dmy dates from May 2012
1990s comedy film stubs; Wikipedia categories named after films; Template film date with 1 release date
CS1 French-language sources (fr); Good articles; Film articles using image size parameter; Film templates
Short description is different from Wikidata; Rotten Tomatoes ID same as Wikidata; Hidden categories
Commons category link is on Wikidata; Stub-Class film articles; Pages using infobox; Article Feedback 5"""


@pytest.mark.parametrize(
    ("names", "expected"),
    [(KEPT, (False, False)), (DRIFT, (True, False)), (UPKEEP, (True, True))],
    ids=["kept", "drift", "upkeep"],
)
def test_dbpedia_patterns(names, expected):
    reader = HierarchyReader(DBPEDIA, None)
    iris = [CATEGORY + name.replace(" ", "_") for name in names.replace("\n", "; ").split("; ")]
    assert [iri for iri in iris if (reader.is_excluded(iri), reader.is_maintenance(iri)) != expected] == []


def test_labels_come_with_the_hop_in_english():
    extra = f'<{CATEGORY}A> <http://www.w3.org/2000/01/rdf-schema#label> "Ah"@de .\n'
    labels = {"Film": "Cinema", "A": "Ay\\u001b[0m"}
    with source_of(triples(pairs("A Film, HIV/AIDS_%22x%22 A"), labels=labels) + extra) as source:
        taxonomy = extract(DBPEDIA, source)
    assert list(map(taxonomy.label, taxonomy.parents)) == ["Ay [0m", "Cinema", 'HIV/AIDS "x"']


def test_freebase_reads_both_directions_and_roots_every_genre():
    turtle = FREEBASE + "".join(f":{name} :type.object.type :film.film_genre .\n" for name in "abcdefgh")
    for child, parent in pairs("b a, a book, novel a, d e, e d, f e, g g"):
        turtle += f":{child} :media_common.media_genre.parent_genre :{parent} .\n"
    turtle += """:a :media_common.media_genre.child_genres :c . :c :type.object.name "See"@en, "Zeh"@de .
        :film :film.film.genre :b, :novel . :f :film.film_genre.films_in_this_genre :film ."""
    with source_of(turtle) as source:
        taxonomy = extract(load_recipe("freebase"), source)
        pruned, carried = film_taxonomy(load_recipe("freebase"), source, ["http://rdf.freebase.com/ns/film"])

    def named(edges):
        return " ".join(sorted("<".join(map(taxonomy.label, edge)) for edge in edges))

    assert named(edges_of(taxonomy)).replace("Film genres", "*") == "See<a a<* b<a d<e e<* f<e g<* h<*"
    assert named(taxonomy.cut) == "e<d g<g"
    assert [list(map(pruned.label, own)) for own in carried.values()] == [["b", "f", "novel"]]
    assert sorted(map(pruned.label, pruned.parents)) == ["Film genres", "a", "b", "e", "f", "novel"]
    assert list(map(pruned.label, pruned.orphans)) == ["novel"]


def test_wikidata_labels_are_english_then_neutral_then_the_id():
    turtle = (
        WIKIDATA
        + """
        :Q1 p:P31 :Q201658 ; rdfs:label "drama"@en, "Drama"@mul, "drame"@fr ; p:P279 :Q11424 .
        :Q2 p:P31 :Q201658 ; rdfs:label "Giallo"@mul, "giallo"@it ; p:P279 :Q1 .
        :Q3 p:P31 :Q9 ; rdfs:label "polar"@fr . :Q9 p:P279 :Q201658 ."""
    )
    with source_of(turtle) as source:
        taxonomy = extract(load_recipe("wikidata"), source)
        shallow = extract(load_recipe("wikidata").with_options(max_depth=1), source)
    depths = {taxonomy.label(iri): depth for iri, depth in taxonomy.depths.items()}
    assert depths == {"Film genres": 0, "drama": 1, "Giallo": 2, "Q3": 1}
    assert (len(shallow.parents), shallow.stopped) == (3, "the depth limit of 1")


def test_a_source_without_genres_is_an_error():
    with source_of(triples(pairs("A Film"))) as source, pytest.raises(InputError, match="has no children"):
        extract(load_recipe("freebase"), source)


def test_india_is_the_same_however_the_lines_are_ordered(real_data, cli, tmp_path):
    original = real_data / "dbpedia" / "broader-wikipedia.nt.gz"
    lines = gzip.decompress(original.read_bytes()).splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    (tmp_path / "shuffled.nt").write_bytes(b"".join(lines))
    options = "--root", CATEGORY + "India", "--max-depth", 50, "--no-exclusions"
    for name, source in (("a", original), ("b", "shuffled.nt")):
        assert (
            cli("extract", "dbpedia", "--source", source, *options, "-w", name, "-o", f"{name}.nt").code == 0
        )
    written = (tmp_path / "a.nt").read_text(encoding="utf-8")
    assert written == (tmp_path / "b.nt").read_text(encoding="utf-8")
    graph = nx.DiGraph(line.split()[0:3:2] for line in written.splitlines() if "#broader>" in line)
    assert len(graph) == 3147
    assert nx.is_directed_acyclic_graph(graph)


def test_one_query_a_level_and_one_for_the_roots_label():
    edges = [(f"C{number}", f"C{number // 10}" if number > 9 else "Film") for number in range(1, 1000)]
    with source_of(triples(edges)) as source:
        source.select = Mock(wraps=source.select)
        assert extract(DBPEDIA, source).height == 3
    assert [len(call.args[1]) for call in source.select.call_args_list[:-1]] == [1, 9, 90, 900, 1]
