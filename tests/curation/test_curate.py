from dataclasses import replace

import pytest
import rdflib
from rdflib.namespace import SKOS

from cinetaxa.curation import Curated, curate, extend, films_under
from cinetaxa.errors import InputError
from cinetaxa.taxonomy import check
from tests.curation.films import catalogue, iri, labels, many, parents, skos_violations, source, under

WESTERNS, ROMCOMS, HORRORS = (
    many("West", 6, "Western"),
    many("Love", 6, "Comedy|Romance"),
    many("Fear", 6, "Horror"),
)
DATASET = catalogue(
    {**WESTERNS, **ROMCOMS, **HORRORS, "Unlinked": "Sci-Fi"}, tags=[("u", "Unlinked", "SciFi")]
)
CATEGORIES = {
    **dict.fromkeys(WESTERNS, ("1960s Italian Western (genre) films", "Films set in Paris", "Films by year")),
    **dict.fromkeys(ROMCOMS, ("American romantic comedy films", "Films shot in Paris")),
    **dict.fromkeys(HORRORS, ("Horror films",)),
    "Fear 0": ("Giallo films",),
}
GENRES = {**dict.fromkeys(WESTERNS, ("a",)), "West 0": ("b",), **dict.fromkeys(ROMCOMS, ("Romance Film",))}
GRAPHS = {
    "wiki": source("wiki", CATEGORIES),
    "base": source("base", GENRES, labels={"a": "Western", "b": "Western"}),
}


@pytest.fixture(scope="module")
def curated():
    return curate(DATASET, GRAPHS)


def alone(categories, edges=(), genres=None, **more):
    """What one source makes of films without genres of their own."""
    films = dict.fromkeys(categories, "") | (genres or {})
    return curate(catalogue(films), {"wiki": source("wiki", categories, edges, **more)})


def test_compounds_give_facets_and_containers_vanish(curated):
    assert under(curated, "Italy") == under(curated, "1960s") == under(curated, "western") == set(WESTERNS)
    facets = curated.concepts().set_index("label")["facet"]
    assert facets[["Western", "Italy", "1960s", "Set in Paris"]].tolist() == [
        "genre",
        "country",
        "period",
        "setting",
    ]
    assert facets.index.is_unique and not any("by year" in label for label in facets.index)
    assert curated.unused(GRAPHS)["label"].tolist() == ["Films by year"]
    assert check(curated.taxonomy) == []


def test_one_concept_for_one_meaning(curated):
    rows = {(row.label, row.iri, row.relation) for row in curated.mappings().itertuples()}
    assert {
        ("Western", iri("base", "a"), "skos:exactMatch"),
        ("Western", iri("base", "b"), "skos:exactMatch"),
        ("Western", "urn:cinetaxa:custom:genre:Western", "skos:exactMatch"),
        ("Romance", iri("base", "Romance Film"), "skos:exactMatch"),
        ("Romantic comedy", iri("wiki", "American romantic comedy films"), "skos:narrowMatch"),
        ("Horror", iri("wiki", "Giallo films"), "skos:narrowMatch"),
        ("Science fiction", "urn:cinetaxa:custom:tag:scifi", "skos:closeMatch"),
    } <= rows
    assert parents(curated, "Romantic comedy") == {"Comedy", "Romance"}


def test_films_name_their_sources_and_reasons(curated):
    assert curated.films("Westerns")["sources"].tolist() == ["base,catalogue,wiki"] * 6
    assert curated.films("science fiction").values.tolist() == [["Unlinked", "Unlinked", "catalogue"]]
    said = curated.why("Fear 0", "horror")[["source", "statement", "accepted"]]
    assert said.values.tolist() == [["catalogue", "Horror", True], ["wiki", "Giallo films", True]]


def test_a_rare_concept_folds_but_keeps_its_name(curated):
    assert "Giallo" not in labels(curated) and curated.find("giallo") == curated.find("Horror")
    assert under(curated, "giallo") == {"Fear 0"}
    assert ["Giallo", 1, "Horror"] in curated.folded()[["label", "films", "into"]].values.tolist()


def test_the_matrices_agree_with_the_branches(curated):
    members, direct = curated.members.toarray(), curated.direct.toarray()
    for column, concept in enumerate(curated.iris):
        assert set(curated.items[members[:, column] == 1]) == under(curated, concept)
    own = {
        curated.taxonomy.label(curated.iris[at])
        for at in direct[curated.items.get_loc("Love 0")].nonzero()[0]
    }
    assert own == {"Romantic comedy", "United States", "Shot in Paris"}
    assert set(map(curated.taxonomy.label, curated.telling)) == {
        *("Western", "Horror", "Comedy", "Romance", "Romantic comedy", "Science fiction")
    }


def test_names_are_resolved_in_curated_then_in_the_sources(curated):
    assert films_under("WESTERN films", curated, None) == list(WESTERNS)
    assert films_under(iri("base", "b"), curated, GRAPHS) == ["West 0"]
    assert films_under("American romantic comedy", curated, GRAPHS) == list(ROMCOMS)
    assert sorted(films_under("Western", None, GRAPHS)) == list(WESTERNS)
    with pytest.raises(InputError, match=r"2 concepts.*Set in Paris.*Shot in Paris"):
        films_under("Paris", curated, GRAPHS)
    with pytest.raises(InputError, match="Nearest: Western"):
        films_under("Westrn", curated, GRAPHS)


def test_a_shared_name_means_the_genre():
    curated = alone(many("Film", 3, ("Alien films", "Alien (franchise) films")))
    assert curated.facets[curated.find("alien")] == "genre"
    assert curated.facets[curated.find("Alien (series)")] == "series"


def test_every_genre_of_the_catalogue_finds_its_films():
    genres = [
        "Nordic noir",
        "Action & Adventure",
        "News",
        "Romantic Thriller",
        "IMAX",
        "Kung Fu",
        "喜剧",
        "Adult",
    ]
    curated = curate(catalogue({f"Film {at}": genre for at, genre in enumerate([*genres, "unknown"])}), {})
    assert [under(curated, genre) for genre in genres] == [{f"Film {at}"} for at in range(len(genres))]
    assert parents(curated, "Nordic noir") == {"Film noir"} and "Unknown" not in labels(curated)


def test_a_genre_of_the_catalogue_that_means_either_is_settled_by_the_sources():
    categories = many("Platoon", 6, ("War films",)) | {"Shane": ("Western films",)}
    curated = alone(categories, genres=dict.fromkeys([*categories, "Unlinked"], "War & Westerns"))
    assert under(curated, "Western") == {"Shane", "Unlinked"}
    assert under(curated, "War") == {*categories, "Unlinked"} - {"Shane"}
    assert len(under(curated, "War & Westerns")) == 8 and parents(curated, "War & Westerns") == {"Genre"}


def test_two_genres_of_the_catalogue_may_be_one_and_two_that_look_alike_stay_two():
    genres = {
        "A": "Sci-Fi",
        "B": "science fiction",
        "C": "कला",
        "D": "केला",
        "E": "किला",
        "F": "कुल",
        "G": "कोल",
    }
    curated = curate(catalogue(genres), {})
    assert [under(curated, genre) for genre in genres.values()] == [{"A", "B"}] * 2 + [*map(set, "CDEFG")]


def test_a_catalogue_with_many_genres_keeps_a_short_top():
    genres = {f"Film {at}": f"Shelf {at % 40}" for at in range(50)}
    curated = curate(catalogue(genres), {})
    assert len(curated.taxonomy.children[curated.find("Genre")]) == 25
    assert parents(curated, "Shelf 9") == {"Genre"} and parents(curated, "Shelf 39") == {"Other genres"}
    assert under(curated, "Shelf 39") == {"Film 39"}


def test_a_genres_name_means_the_genre_however_it_is_spelled():
    films = many("Film", 3, ("1990s films",))
    facts = [(film, "studio", "Propaganda Films") for film in films]
    curated = alone(films, genres={"A": "Period", "B": "Propaganda", "C": "Genre"}, facts=facts)
    assert [under(curated, name) for name in ("Period", "Propaganda Films", "Genre")] == [*map(set, "ABC")]


def test_a_name_is_not_guessed_from_how_many_films_it_has():
    facts = [*((f"A {at}", "actor", "Jo Doe") for at in range(3)), ("A 0", "director", "Jo Doe")]
    facts += [("A 1", "director", "Jo Doe"), *((f"A {at}", "actor", "Al Roe") for at in range(3))]
    curated = alone(many("A", 450, ()), facts=facts)
    assert len(under(curated, "Al Roe")) == 3
    with pytest.raises(InputError, match="names 2 concepts"):
        curated.find("Jo Doe")
    with pytest.raises(InputError, match="Nearest: Starring Al Roe"):
        curated.find("Roe")


def test_one_users_spelling_of_a_tag_is_not_published():
    tags = [("u", "A", "a horror movie!!"), ("u", "A", "Horror"), *((u, "A", "horrors") for u in "uv")]
    curated = curate(catalogue({"A": "Horror"}, tags), {})
    assert curated.matches.query("source == 'tags'")["name"].tolist() == ["horror", "horrors"]
    assert "!!" not in "".join(curated.ntriples())


def test_an_empty_source_and_no_genres():
    curated = alone({"Film": ()})
    assert curated.iris == () and curated.concepts().empty and curated.mappings().empty


def test_unknown_names_follow_the_edges_and_known_ones_do_not():
    edges = [
        ("Zorblax films", "Horror films"),
        ("Comedy films", "Horror films"),
        ("Films set in Arles", "Films set in France"),
    ]
    curated = alone(
        many("Z", 3, ("Zorblax films", "Films set in Arles")) | many("C", 3, ("Comedy films",)), edges
    )
    assert under(curated, "horror") == {"Z 0", "Z 1", "Z 2"}
    assert (parents(curated, "Zorblax"), parents(curated, "Arles")) == ({"Horror"}, {"Set in France"})


def test_an_edge_that_the_films_contradict_is_not_followed():
    categories = many("Panther", 3, ("Pink Floyd films", "Musical films")) | many(
        "Fear", 6, ("Horror films",)
    )
    genres = many("Panther", 3, "Musical") | HORRORS
    mapped = alone(categories, [("Pink Floyd films", "Horror films")], genres).mappings()
    assert iri("wiki", "Pink Floyd films") not in mapped["iri"][mapped["label"] == "Horror"].tolist()


def test_shared_films_align_another_language_and_a_missing_label():
    genres = many("Lustig", 8, "Komödie") | HORRORS
    curated = alone(many("Lustig", 8, ("Comedy films",)) | dict.fromkeys(HORRORS, ("Q4711",)), genres=genres)
    assert curated.find("Komödie") == curated.find("Comedy")
    close = curated.mappings().query("relation == 'skos:closeMatch'")
    assert close[["label", "source"]].values.tolist() == [["Comedy", "catalogue"], ["Horror", "wiki"]]
    assert "Q4711" not in {name for own in curated.synonyms.values() for name in own}


def test_a_stated_identity_needs_no_label():
    graph = source("wiki", {"Film": ("x",)})
    drama = "http://www.wikidata.org/entity/Q130232"
    graph = replace(
        graph,
        taxonomy=replace(graph.taxonomy, parents={drama: ()}, labels={}),
        attributes=graph.attributes.assign(concept=drama),
    )
    assert under(curate(catalogue({"Film": ""}), {"wikidata": graph}), "drama") == {"Film"}


def test_a_thesaurus_of_the_users_own_becomes_a_facet():
    edges = [("Bleak", "Dark"), ("Dark", "Moods"), ("Cosy", "Moods")]
    curated = alone({"A": ("Bleak",), "B": ("Cosy",)}, edges)
    assert (parents(curated, "Bleak"), parents(curated, "Dark")) == ({"Dark"}, {"Wiki"})
    assert under(curated, "Dark") == {"A"}


def test_identities_that_a_source_states_align_it():
    equivalents = {
        iri("own", "Grusel"): (iri("wiki", "Horror films"),),
        iri("own", "Ernst"): ("http://www.wikidata.org/entity/Q130232",),
        iri("own", "Ulk"): ("http://dbpedia.org/resource/Category:Comedy_films",),
        iri("own", "Imkerei"): (iri("wiki", "Films about bees"),),
    }
    films = {"A": ("Grusel",), "B": ("Ernst",), "C": ("Ulk",), "D": ("Imkerei",)}
    graphs = {
        "own": source("own", films, equivalents=equivalents),
        "wiki": source("wiki", {"E": ("Horror films", "Films about bees")}),
    }
    curated = curate(catalogue(dict.fromkeys("ABCDE", "")), graphs)
    found = [under(curated, name) for name in ("horror", "drama", "comedy", "bees")]
    assert found == [{"A", "E"}, {"B"}, {"C"}, {"D", "E"}] and curated.find("Grusel") == curated.find(
        "Horror"
    )


def test_a_thesaurus_stays_a_facet_when_it_states_identities():
    same = {iri("wiki", "Angst"): ("http://www.wikidata.org/entity/Q200092",)}
    edges = [("Angst", "Finster"), ("Leere", "Finster"), ("Finster", "Stimmung")]
    curated = alone({"A": ("Angst",), "B": ("Leere",)}, edges, equivalents=same)
    assert (under(curated, "Finster"), under(curated, "horror")) == ({"A", "B"}, {"A"})


def test_a_branch_of_a_thesaurus_has_all_its_films_and_no_others():
    edges = [("Comedy", "Cosy"), ("Cosy", "Moods"), ("a", "Cosy"), ("b", "Bleak"), ("Bleak", "Moods")]
    films = {"A": ("a",), "B": ("b",), "C": ("Comedy",)}
    curated = alone(films, edges, labels={"a": "Light", "b": "Light"}, language="de")
    assert (under(curated, "Cosy"), under(curated, "Bleak"), under(curated, "comedy")) == (
        {"A", "C"},
        {"B"},
        {"C"},
    )
    assert {"Light (cosy)", "Light (bleak)"} & labels(curated) and skos_violations(curated) == []
    assert '"Cosy"@de' in "".join(curated.ntriples())


def test_an_unsorted_concept_has_the_films_below_it_in_its_source():
    films = many("Zed", 2, ("Zed Corp",)) | many("Sub", 3, ("Horror films", "Drama films", "Comedy films"))
    assert under(alone(films, [("Horror films", "Zed Corp")]), "Zed Corp") == set(films)


def test_shared_films_tell_a_thesauruss_namesake_from_the_genre():
    films = HORRORS | ROMCOMS | WESTERNS
    regions = dict.fromkeys(films, ("Western",)) | {"West 0": ("Upper zone",)}
    regions |= dict.fromkeys(list(WESTERNS)[1:4], ("Lower zone",)) | dict.fromkeys(
        list(WESTERNS)[4:], ("Zone X",)
    )
    curated = alone(regions, genres={**films, **dict.fromkeys(list(ROMCOMS)[:3], "Drama"), "Fear 0": "War"})
    assert under(curated, "Western") == set(WESTERNS)
    assert under(curated, "Western (wiki)") == {*HORRORS, *ROMCOMS}


def test_facts_and_abstracts_fill_the_facets():
    films = ["Rocky", "Rocky II", "Creed"]
    stated = {
        "award": "Academy Award for Best Picture",
        "language": "English language",
        "colourist": "Jo Doe",
        "studio.city": "Burbank",
    }
    facts = [(film, relation, label) for film in films for relation, label in stated.items()]
    facts += [
        ("Rocky", "sequel", "Rocky II"),
        ("Rocky II", "sequel", "Creed"),
        ("Rocky", "director.country", "Peru"),
    ]
    curated = alone(
        dict.fromkeys(films, ()), facts=facts, abstracts={"Creed": "Creed is a 2015 sports film."}
    )
    for concept in "Oscar", "English-language", "Colourist: Jo Doe", "Studio city: Burbank", "series/rocky":
        assert under(curated, concept) == set(films)
    assert under(curated, "sports") == {"Creed"} and not curated.knows("Peru")


def test_iris_outlast_a_refresh_and_a_relabelling(curated):
    fewer = curate(DATASET, {"base": GRAPHS["base"]}, base="https://example.org/shop")
    assert fewer.find("Western") == "https://example.org/shop/genre/western"
    assert curated.find("Western") == "urn:cinetaxa:curated:genre/western"

    films = many("Film", 3, ("Films about bees",))
    graphs = {"wiki": source("wiki", films, labels={"Films about bees": "Films about beekeeping"})}
    latest = first = alone(films)
    for _ in range(2):
        latest = curate(catalogue(dict.fromkeys(films, "")), graphs, previous=latest)
        assert latest.find("Beekeeping") == latest.find("bees") == first.find("bees")
    with pytest.raises(InputError, match="does not start an IRI"):
        curate(DATASET, GRAPHS, base="my shop")


def test_a_relabelled_term_has_the_same_iri_with_or_without_the_last_curation():
    films = {"A": ("t1",), "B": ("t2",)}
    first = alone(films, labels={"t1": "Bleak", "t2": "Cosy"})
    graphs = {"wiki": source("wiki", films, labels={"t1": "Cosy", "t2": "Snug"})}
    for previous in None, first:
        latest = curate(catalogue(dict.fromkeys(films, "")), graphs, previous=previous)
        assert (latest.find("Cosy"), latest.find("Snug")) == (first.find("Bleak"), first.find("Cosy"))
    assert latest.find("Bleak") == first.find("Bleak")


def test_a_relabelled_studio_keeps_its_iri_in_a_run_and_in_an_update():
    def inputs(count, label):
        films = many("Film", count, ())
        graph = source("wiki", films, facts=[(film, "studio", "Acme") for film in films])
        return catalogue(dict.fromkeys(films, "")), {
            "wiki": replace(graph, facts=graph.facts.assign(label=label))
        }

    first = curate(*inputs(3, "Acme"))
    latest = extend(curate(*inputs(3, "Apex"), previous=first), *inputs(4, "Apex"))
    assert (
        latest.find("Apex") == latest.find("Acme") == first.find("Acme") and len(under(latest, "Apex")) == 4
    )


def test_extend_follows_sequels_and_a_thesaurus():
    edges = [("Bleak", "Dark"), ("Grim", "Dark"), ("Dark", "Moods")]
    films = {"Rocky": ("Bleak",), "Rocky II": ("Dark",), "Rocky III": ("Grim", "Drama", "War")}
    sequels = [("Rocky", "sequel", "Rocky II"), ("Rocky II", "sequel", "Rocky III")]
    first = alone(dict(list(films.items())[:2]), edges, facts=sequels)
    graphs = {"wiki": source("wiki", films, edges, facts=sequels)}
    latest = extend(first, catalogue(dict.fromkeys(films, "")), graphs)
    assert under(latest, "Dark") == under(latest, "series/rocky") == set(films)
    assert latest.id_of("Grim") == "wiki/grim"


def test_extend_places_new_films_and_changes_no_concept(curated):
    genres = dict(zip(DATASET.items["item"], DATASET.items["genres"], strict=True))
    del genres["West 5"]
    dataset = catalogue(genres | {"New": "", "Odd": "Musical", "Fear 5": "Western"})
    categories = {film: own for film, own in CATEGORIES.items() if film != "West 5"} | {
        "New": ("French horror films",)
    }
    extended = extend(curated, dataset, {**GRAPHS, "wiki": source("wiki", categories)})
    assert extended.taxonomy == curated.taxonomy
    assert under(extended, "horror") == {*HORRORS, "New"} - {"Fear 5"}
    assert under(extended, "western") == {*WESTERNS, "Fear 5"} - {"West 5"}
    assert (under(extended, "musical"), under(extended, "France")) == ({"Odd"}, {"New"})
    assert extend(curated, DATASET, GRAPHS).evidence.equals(curated.evidence)


def test_it_is_stored_whole_and_reproducibly(curated, tmp_path):
    curated.save(tmp_path / "a")
    curate(DATASET, dict(reversed(GRAPHS.items()))).save(tmp_path / "b")
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
    opened = Curated.open(tmp_path / "a")
    assert opened.evidence.equals(curated.evidence) and list(opened.ntriples()) == list(curated.ntriples())
    (tmp_path / "a" / "evidence.arrow").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        Curated.open(tmp_path / "a")


def test_the_skos_keeps_the_integrity_conditions(curated, tmp_path):
    curated.write_skos(tmp_path / "curated.ttl")
    graph, horror = rdflib.Graph().parse(tmp_path / "curated.ttl"), rdflib.URIRef(curated.find("Horror"))
    assert (horror, SKOS.altLabel, rdflib.Literal("Horror films", "en")) in graph
    assert (horror, SKOS.hiddenLabel, rdflib.Literal("Giallo", "en")) in graph
    assert (horror, SKOS.exactMatch, rdflib.URIRef(iri("wiki", "Horror films"))) in graph
    assert skos_violations(curated) == []
    assert len(set(graph.subjects(SKOS.prefLabel))) == len(curated.iris)
