"""The report, as a user meets it in a browser."""

import os
import re
import shutil
from dataclasses import replace

import pytest
from selenium import webdriver
from selenium.webdriver import Keys

from cinetaxa.errors import InputError
from cinetaxa.evaluation import evaluate
from cinetaxa.report import films
from cinetaxa.workspace import Workspace
from cinetaxa.workspace.api import reporting
from cinetaxa.workspace.service import Service
from tests.programs import program
from tests.report.reader import Reader
from tests.workspace.world import RESOURCE, World, category

HOSTILE = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!-- & {{ 7 }}"
ODD_ID = "a/b #1%"
TOPICS = 300
FILM, FILM_PAGE = "Basalt Road (1990)", f"{RESOURCE}Basalt_Road_(1990_film)"
SEQUEL = "Indigo Kingdom (1990)"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    off = "gpu", "quic", "background-networking", "component-update", "sync"
    for flag in ["headless", "window-size=1200,900", "no-first-run", *(f"disable-{part}" for part in off)]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


class WorldWithASequel(World):
    def triples(self):
        yield from super().triples()
        sequel = f"{RESOURCE}Indigo_Kingdom_(1990_film)"
        yield f"<{FILM_PAGE}> <http://dbpedia.org/ontology/subsequentWork> <{sequel}> .\n"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    world = WorldWithASequel(folder)
    world.titles |= {"29": HOSTILE, ODD_ID: "Sørgelig Café"}
    world.titles |= {str(item): f"Filler {item}" for item in range(100, 400)}
    world.rated = [str(item) for item in range(30)]
    for topic in range(TOPICS):
        world.edges.add((f"Topic_{topic}_films", "Drama_films"))
        world.subjects[str(topic % 29)].add(f"Topic_{topic}_films")
    for name, items in ("War_films", range(2, 10)), ("Award-winning_films", range(20)), ("Basalt_Road", [1]):
        world.edges.add((name, "Film"))
        for item in items:
            world.subjects[str(item)].add(name)
    world.subjects["1"] |= {"1990s_Amber_films", "Lost_café_films", "Science_fiction_films"}
    world.subjects["11"] |= {"1990s_Amber_films", "Lost_café_films", "Science_fiction_films"}
    world.write()
    (folder / "freebase.nt").write_text(world.freebase())
    taggings = [f"{user},1,{tag}\n" for user in (1, 2, 3) for tag in (HOSTILE, "plain")]
    taggings += ["4,2,plain\n", "4,2,my own note\n"]
    (world.data / "links.csv").write_text("movieId,imdbId\n1,0083658\n")
    (world.data / "tags.csv").write_text("userId,movieId,tag\n" + "".join(taggings))
    workspace = Workspace(folder / "workspace")
    options = {"dbpedia": world.source, "freebase": folder / "freebase.nt", "model": "attribute-knn"}
    workspace.run(world.data, **options)
    workspace.evaluate(["popular"], protocol="leave-last-out")
    world.labels["Basalt_films"] = HOSTILE
    workspace.run(world.write().data, **options)
    workspace.evaluate(metrics=["recall"], n=[5, 10])
    return workspace


@pytest.fixture(scope="module")
def file(workspace, tmp_path_factory):
    """Away from the workspace, so that it must stand alone."""
    return shutil.move(workspace.report(), tmp_path_factory.mktemp("alone") / "report.html")


@pytest.fixture(autouse=True)
def no_errors(browser):
    yield
    assert browser.get_log("browser") == []


@pytest.fixture
def page(browser, file):
    return Reader(browser, file)


@pytest.fixture
def phone(browser, file):
    screen = {"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    yield Reader(browser, file)
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def in_dbpedia(name):
    return f"#concept/dbpedia/{category(name)}"


def test_it_opens_on_the_facets_of_curated_and_loads_nothing(page, workspace):
    taxonomy = workspace.curated.taxonomy
    assert page.text("#tabs [aria-current=true]") == "curated" and page.heading == "Browse by facet"
    assert page.texts("#tree [aria-level='1'] .label") == list(map(taxonomy.label, taxonomy.roots))
    assert page.value("[performance.getEntriesByType('resource').length, [...unpacked.keys()]]") == [
        0,
        ["index"],
    ]


def test_a_film_is_looked_up_with_its_pages_evidence_concepts_tags_and_similar_films(page, workspace):
    assert page.search("basalt road")[:2] == [FILM, "Basalt Road"]
    page.press(Keys.ENTER)
    assert (page.heading, page.address) == (FILM, "#film/1")
    assert page.part("Pages") == [FILM_PAGE, "http://rdf.freebase.com/ns/m.f1", "tt0083658"]
    link = workspace.linking().links.set_index("item").loc["1"]
    assert f"Confidence {int(100 * link.confidence)}%. Evidence: {link.evidence}." in page.text("#detail")
    assert set(page.part("Tags")) == {HOSTILE, "plain"}
    assert page.part("Similar films")[:2] == [SEQUEL, "Basalt Winter (1990)"]
    page.click("#detail summary", "Evidence for its concepts")
    assert "catalogue: “Drama”" in page.text("#detail")
    page.click("#detail dd a", "No 1")
    assert FILM in page.texts("#detail li > a")


def test_a_sequel_is_a_link_to_its_film_and_each_of_the_two_leads_the_others_similar_films(page):
    page.go("#film/1")
    page.click("#detail dd a", SEQUEL)
    assert page.address == "#film/28" and page.part("Similar films")[0] == FILM
    assert page.texts("#detail section:last-child small")[0].startswith("Comes before this film.")


def test_a_film_shows_a_common_tag_that_one_user_gave_it_but_no_private_note(page):
    page.go("#film/2")
    assert page.part("Tags") == ["plain"]


def test_a_film_shows_a_broad_genre_beside_a_narrower_one(page, workspace):
    page.go("#film/1")
    assert "Melodrama" in workspace.curated.why(FILM)["statement"].tolist()
    assert {"Drama", "Melodrama"} <= set(page.texts("#detail section > dl .chips a"))


def test_every_film_has_the_concepts_that_curated_gives_it_and_every_concept_its_films(page, workspace):
    curated = workspace.curated
    own = page.value(
        "films.items.flatMap((item, at) => curated.conceptsOfFilms()[at].map(c => [item, curated.ids[c]]))"
    )
    assert {(item, curated.base + id_) for item, id_ in own} >= set(
        curated.attributes.itertuples(index=False)
    )
    under = page.value(
        "curated.ids.map((id, c) => [id, [...curated.filmsUnder(c).keys()].map(f => films.items[f])])"
    )
    assert {curated.base + id_: set(items) for id_, items in under} == {
        iri: set(curated.items_under(iri)) for iri in curated.iris
    }


def test_a_concept_shows_its_children_its_sources_and_all_of_its_films(page, workspace):
    curated = workspace.curated
    page.click("#tree .row", "Genre")
    assert "Drama" in [text.rsplit(" ", 1)[0] for text in page.part("Narrower concepts")]
    page.click("#detail .chips a", "Drama")
    assert page.address == "#concept/curated/genre/drama" and "Drama films" in page.part("Sources")
    assert len(page.part("Films")) == 50
    page.click("#detail section:last-child button", "Show all")
    expected = curated.films("Drama")
    assert sorted(page.part("Films")) == sorted(expected["title"])
    sources = expected.set_index("title").loc["Fjord Road (1990)", "sources"].replace(",", ", ")
    page.find("#detail section:last-child .filter").send_keys("fjord ROAD")
    assert page.part("Films") == ["Fjord Road (1990)"] and page.text("#detail .inline") == sources


def test_an_address_can_be_shared_and_back_returns_to_the_same_place(browser, file):
    page = Reader(browser, file, "#concept/curated/genre/drama")
    assert page.heading == "Drama" == page.text("#tree [aria-selected] .label")
    page.click("#detail section:last-child button", "Show all")
    page.click("#detail li > a", "Filler 399")
    assert browser.title.startswith("Filler 399")
    page.back()
    assert page.heading == "Drama" and page.sees(page.find("#detail a[href='#film/399']"))
    page.click("#recommendations strong a")
    assert page.sees(page.find("#heading"))
    page.back()
    assert page.sees(page.find("#recommendations strong a"))
    page.look_up("sorgelig cafe")
    assert Reader(browser, file, page.address).text("#detail .kind").startswith(f"Film · id {ODD_ID} ")
    for address in "#film/none", "#concept/curated/%", "#list/curated/orphans", "#taxonomy/constructor":
        page.go(address)
        assert page.heading == "Not found"


def test_back_works_after_a_reload(page):
    page.look_up("Basalt Road")
    page.click("#bar nav a", "Links")
    page.look_up("War films")
    page.browser.refresh()
    page.wait()
    assert page.heading == "War films"
    for address, heading in ("#links", FILM), ("#film/1", FILM), ("", "Browse by facet"):
        page.back()
        assert (page.address, page.heading) == (address, heading)


def test_an_address_from_another_copy_of_the_file_can_be_pasted_into_the_search(page):
    page.look_up("file:///C:/Mail/report%20(1).html#concept/curated/genre/drama")
    assert (page.heading, page.address) == ("Drama", "#concept/curated/genre/drama")


def test_every_link_on_the_page_leads_somewhere(page):
    dead = page.browser.execute_async_script("""
        const hashes = [...document.querySelectorAll("a[href^='#']")].map(link => link.hash);
        const isDead = async hash =>
          parsed(hash) ? (await panelAt(hash)).title === "Not found" : !byId(hash.slice(1));
        Promise.all(hashes.map(isDead)).then(dead => arguments[0](hashes.filter((_, at) => dead[at])));
    """)
    assert dead == []
    for section, kind in ("links", "film"), ("changes", "concept"), ("clouds", "film"), ("clouds", "with"):
        assert page.texts(f"#{section} a[href^='#{kind}/']")


def test_an_exact_label_or_iri_comes_first(page):
    assert page.search("War films")[0] == "War films" and "Award-winning films" in page.search("war film")
    assert page.search("drama")[0] == "Drama" and "curated" in page.text("#suggestions .count")
    assert page.search(category("Topic_1_films"))[0] == "Topic 1 films"
    assert page.search(f"<{category('Lost_caf%C3%A9_films')}>")[0] == "Lost café films"
    assert page.search(FILM_PAGE) == [FILM] == page.search("basalt road 1990")
    assert page.search("zzz") == ["No film or concept matches"]
    page.search("topic")
    page.press(Keys.UP, Keys.ENTER)
    assert page.address == "#search/topic" and f"{TOPICS} found" in page.text("#detail .kind")


def test_search_knows_imdb_ids_wikipedia_articles_misspellings_people_and_tags(page):
    article = "https://en.wikipedia.org/wiki/Basalt_Road_(1990_film)#Plot"
    for text in "tt0083658", "https://imdb.com/title/tt0083658/?x=1", article, "basallt road", "basaltroad":
        assert page.search(text)[0] == FILM
    assert page.search("tt0083659") == ["No film or concept matches"]
    assert "No 1" in page.search("no 1")
    page.look_up("plain")
    assert sorted(page.texts("#detail li > a")) == [FILM, "Cobalt Road (1990)"]


def test_the_tree_follows_the_panel_and_draws_only_what_it_must(page):
    page.look_up("Topic 99 films")
    assert page.text("#tabs [aria-current=true]") == "dbpedia"
    assert page.text("#tree [aria-selected] .label") == "Topic 99 films" and page.sees(
        page.find("[aria-selected].row")
    )
    assert len(page.texts("#tree .row")) < 70
    page.click("#tree .more")
    page.click("#tree .more")
    topics = [label for label in page.texts("#tree .label") if label.startswith("Topic")]
    assert len(topics) == len(set(topics)) == TOPICS
    page.go(in_dbpedia("Lost_café_films"))
    assert page.text("#tree [aria-selected] .label") == "Lost café films" and "orphan" in page.text("#detail")


def test_inferred_edges_orphans_and_unlinked_films_are_listed_alone(page, workspace):
    taxonomy, unlinked = workspace.taxonomy("dbpedia"), workspace.linking("dbpedia").unlinked
    page.click("#tabs a", "dbpedia")
    page.click("#detail a", "Inferred edges")
    assert taxonomy.inferred and sorted(page.texts("#detail li")) == sorted(
        f"{taxonomy.label(child)} under {taxonomy.label(parent)}" for child, parent in taxonomy.inferred
    )
    page.click("#detail a", "1990s Amber")
    assert page.text("#detail .path") == "Film › Comedy films › Amber films › 1990s Amber films inferred"
    page.click("#tree .row", "orphan")
    assert sorted(page.texts("#detail li > a")) == sorted(map(taxonomy.label, taxonomy.orphans))
    page.click("#links .key a", "unlinked")
    page.click("#detail button", "Show all")
    assert sorted(page.texts("#detail li > a")) == sorted(unlinked["title"])


def test_the_keyboard_alone_walks_the_tree(browser, file):
    page = Reader(browser, file, "#taxonomy/dbpedia")
    page.value("document.querySelector('#tabs a:last-child').focus()")
    steps = [
        (Keys.TAB, "Film"),
        ("c", "Comedy films"),
        (Keys.RIGHT, "Comedy films"),
        (Keys.RIGHT, HOSTILE),
        (Keys.LEFT, "Comedy films"),
        (Keys.LEFT, "Comedy films"),
        (Keys.HOME, "Film"),
        (Keys.DOWN, "Drama films"),
        (Keys.ENTER, "Drama films"),
        (Keys.UP, "Film"),
    ]
    for key, label in steps:
        page.press(key)
        assert page.focused == label
    assert page.heading == "Drama films" and "Amber films" not in page.texts("#tree .label")
    page.press(Keys.TAB)
    assert page.value("detail.contains(document.activeElement)")
    page.press("/", "Basalt Road", Keys.DOWN, Keys.ENTER)
    assert page.address == in_dbpedia("Basalt_Road")


def test_it_says_when_and_from_what_it_was_made_and_how_the_model_did(page, workspace):
    assert " UTC from a catalogue of 331 films, with 25 users" in page.text(
        "header"
    ) and "dbpedia, freebase" in page.text("header")
    assert "dbpedia was read from dbpedia.nt" in page.text("#about") and "movies.csv" in page.text("#about")
    recall = evaluate(workspace.corpus, ["attribute-knn", "popular"], n=5).means().loc["all", "recall"]
    scores = f"scores {recall['attribute-knn']:.3f} against {recall['popular']:.3f}"
    assert "recall@5" in page.text("#verdict") and scores in page.text("#verdict")
    assert (
        f"{recall.idxmax()} "
        in page.text("#verdict").partition("the best of 2 models")[0].partition("users,")[2]
    )
    assert [title.partition(",")[0] for title in page.texts(".plot h4")] == [
        "recall@5",
        "recall@10",
        "nDCG@10",
    ]
    assert page.texts(".plot .key span")[:3] == [
        "the model in service",
        "the baseline",
        "95% interval over users",
    ]
    older = " ".join(page.texts("#evaluation .warning"))
    assert "other data" in older and "attribute-knn, was not evaluated here" in older


def test_the_sample_lists_are_the_models(page, workspace):
    liked, shown = page.texts("#recommendations cite"), page.texts(".picks strong a")
    assert (len(set(liked)), len(shown)) == (9, 15)
    raters = workspace.dataset.ratings["item"].value_counts()
    expected = workspace.recommend(liked=liked[:3], n=5, candidates=raters.index[raters >= 3], explain=True)
    assert shown[:5] == expected["title"].tolist()
    assert page.text(".reason > a") == expected["reasons"][0][0]["title"]


def test_labels_titles_and_tags_stay_text(page):
    scripts = page.value("document.scripts.length")
    assert set(page.search("onerror")) == {f"{HOSTILE} (1990)", HOSTILE}
    for address in "#film/29", in_dbpedia("Basalt_films"):
        page.go(address)
        assert HOSTILE in page.text("#heading")
    assert all(HOSTILE in page.text(section) for section in ("#links", "#changes", "#clouds"))
    assert page.value("[window.ran, document.images.length, document.scripts.length]") == [None, 0, scripts]


def test_a_phone_shows_a_film_with_its_reason_legible_plots_and_the_tree_with_its_panel(phone):
    for address in "#film/1", "#film/29", "#list/dbpedia/unlinked", "#concept/curated/genre/drama":
        phone.go(address)
        assert phone.value("document.documentElement.scrollWidth") == 360 and phone.sees(
            phone.find("#heading")
        )
    assert phone.sees(phone.find("[aria-selected].row"))
    for selector in ".picks li", ".plot":
        phone.value("arguments[0].scrollIntoView()", phone.find(selector))
        assert phone.sees(phone.find(selector))
    sizes = phone.value(
        "[...document.querySelectorAll('.plot *')].map(e => parseFloat(getComputedStyle(e).fontSize))"
    )
    assert min(sizes) >= 12


def test_past_the_limit_a_film_keeps_all_but_its_abstract_and_statements(browser, workspace, monkeypatch):
    monkeypatch.setattr(films, "DETAILED_FILMS", 30)
    monkeypatch.setattr(films, "BLOCK_FILMS", 7)
    page = Reader(browser, workspace.report(), "#film/399")
    assert "30 most-rated" in page.text("#detail") and "30 most-rated" in page.text("#about")
    assert "Drama" in page.part("Concepts") and page.part("Similar films")
    for item, title in workspace.dataset.items[["item", "title"]].head(9).to_numpy():
        page.go(f"#film/{item}")
        assert f"A film set in {title.removesuffix(' (1990)')}." in page.text("#detail")
        stated = {
            text for small in page.texts("#detail details small") for text in re.findall("“(.*?)”", small)
        }
        assert stated == set(workspace.curated.why(title)["statement"])


def test_an_earlier_snapshot_that_cannot_be_read_costs_only_the_last_change(
    browser, workspace, monkeypatch, caplog
):
    def unreadable(*_):
        raise InputError("curated.json is damaged")

    monkeypatch.setattr(reporting, "compare", unreadable)
    page = Reader(browser, workspace.report(), "#film/1")
    assert page.heading == FILM and not page.texts("#changes h3")
    assert "leaves out the last change of curated: curated.json is damaged" in caplog.text


def test_a_workspace_without_curated_opens_on_its_first_source(browser, workspace, monkeypatch):
    monkeypatch.setattr(Service, "corpus", replace(workspace.corpus, curated=None))
    page = Reader(browser, workspace.report())
    assert page.texts("#tabs a") == ["dbpedia", "freebase"] and page.heading == "dbpedia"
    page.look_up("Basalt Road")
    assert "Basalt Road" in page.part("Concepts in dbpedia") and page.part("Similar films")


def test_a_run_with_no_source_shows_the_catalogues_genres_and_a_departure_from_the_protocol(
    browser, tmp_path
):
    world = World(tmp_path).write()
    ratings = world.data / "ratings.csv"
    ratings.write_text("".join(f"{line.rpartition(',')[0]}\n" for line in ratings.read_text().splitlines()))
    workspace = Workspace(tmp_path / "workspace")
    workspace.run(world.data, links=False, model="popular")
    assert Reader(browser, workspace.report()).text("#verdict").endswith("is popular. It was not evaluated.")
    workspace.evaluate(["item-knn"], metrics=["map"])
    page = Reader(browser, workspace.report(), "#film/1")
    assert "It was not evaluated. On MAP@10" in page.text("#verdict")
    assert len(page.texts("#recommendations .card")) == 1
    assert "no timestamps" in page.text("#evaluation")
    page.click("#detail a", "Drama")
    assert len(page.part("Films")) == 30


def test_a_bare_list_of_titles_has_a_report(browser, tmp_path):
    (tmp_path / "movies.csv").write_text('movieId,title\n1,"Matrix, The (1999)"\n2,The Matrix Re-loaded\n')
    workspace = Workspace(tmp_path / "workspace")
    workspace.run(tmp_path / "movies.csv", links=False)
    page = Reader(browser, workspace.report())
    assert "a catalogue of 2 films." in page.text("header") and len(page.texts("#detail li")) == 2
    page.look_up("the matrix")
    assert page.heading == "Matrix, The (1999)" and page.search("reloaded") == ["The Matrix Re-loaded"]
