"""The report, as a user meets it in a browser."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from cinetaxa.workspace import Workspace
from tests.programs import program
from tests.workspace.world import WORDS, World

HOSTILE = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!-- & {{ 7 }}"
TOPICS = 6000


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


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    world = World(folder)
    world.titles["29"] = HOSTILE
    for topic in range(TOPICS):
        world.edges.add((f"Topic_{topic}_films", "Drama_films"))
        world.subjects[str(topic % 29)].add(f"Topic_{topic}_films")
    world.subjects["1"] |= {"1990s_Amber_films", "Lost_café_films"}
    world.write()
    taggings = [f"{user},1,{tag}\n" for user in (1, 2, 3) for tag in (HOSTILE, "plain")]
    (world.data / "tags.csv").write_text("userId,movieId,tag\n" + "".join(taggings))
    workspace = Workspace(folder / "workspace")
    workspace.run(world.data, dbpedia=world.source, model="attribute-knn")
    workspace.evaluate()
    world.labels["Basalt_films"] = HOSTILE
    workspace.run(world.write().data, dbpedia=world.source, model="attribute-knn")
    return workspace


@pytest.fixture(scope="module")
def file(workspace, tmp_path_factory):
    """Away from the workspace, so that it must stand alone."""
    return shutil.move(workspace.report(), tmp_path_factory.mktemp("alone") / "report.html")


@pytest.fixture
def page(browser, file):
    browser.get(file.as_uri())
    yield browser
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def labels(page):
    visible = "[...document.querySelectorAll('#tree .label')].filter(label => label.offsetParent)"
    return page.execute_script(f"return {visible}.map(label => label.textContent)")


def test_it_loads_nothing_and_draws_only_what_is_open(page):
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert page.execute_script("return [...document.images].map(i => i.naturalWidth > 0)") == [True] * 5
    assert find(page, "#status").text == f"{TOPICS + 15:,} concepts"
    assert page.execute_script("return document.querySelectorAll('#tree li').length") < 100


def test_the_tree_opens_closes_and_counts_films(page):
    assert labels(page)[:2] == ["Film", "Drama films"] and len(labels(page)) == 3 + 50
    find(page, "#tree .more").click()
    assert len(labels(page)) == 3 + 250
    find(page, "[aria-label='Below Drama films']").click()
    assert labels(page) == ["Film", "Drama films", "Comedy films"]
    find(page, "[aria-label='Below Comedy films']").click()
    assert len(labels(page)) == 3 + 5
    # Films 0 to 14 carry one of the first five words, and so do 20 to 24.
    assert find(page, "[aria-label='Below Comedy films'] ~ .count").text == "20"


def test_search_shows_the_path_and_marks_inferred_edges(page):
    find(page, "#search").send_keys("AMBER 1990")
    assert labels(page) == ["1990s Amber films"]
    detail = find(page, "#detail").text
    assert "Film › Comedy films › Amber films › 1990s Amber films inferred" in detail
    assert f"{WORDS[1]} Road (1990)" in detail


def test_search_ignores_accents_and_finds_orphans(page):
    find(page, "#search").send_keys("cafe")
    assert labels(page) == ["Lost café films"] and "orphan" in find(page, "#detail").text
    find(page, "#search").send_keys("zzz")
    assert labels(page) == [] and "No concept" in find(page, "#detail").text


def test_labels_titles_and_tags_stay_text(page):
    find(page, "#search").send_keys("script")
    assert labels(page) == [HOSTILE] and HOSTILE in find(page, "#detail").text
    assert HOSTILE in find(page, "#links").text and HOSTILE in find(page, "#changes").text
    assert page.execute_script("return [window.ran, document.scripts.length]") == [None, 2]


def test_results_on_older_data_are_marked(page):
    assert "other data" in find(page, "#evaluation .warning").text


def test_the_sample_lists_are_the_models(page, workspace):
    liked = [title.text for title in page.find_elements(By.CSS_SELECTOR, "#recommendations cite")]
    shown = [cell.text for cell in page.find_elements(By.CSS_SELECTOR, ".picks strong")]
    assert (len(set(liked)), len(shown)) == (9, 15)
    raters = workspace.dataset.ratings["item"].value_counts()
    expected = workspace.model().recommend_liked(liked[:3], n=5, candidates=raters.index[raters >= 3])
    assert shown[:5] == expected["title"].tolist()


def test_a_cloud_names_its_film_and_tags_as_text(page):
    assert find(page, ".clouds figcaption").text == f"{WORDS[1]} Road (1990)"
    assert "plain" in find(page, ".clouds img").get_attribute("alt")


def test_a_phone_shows_whole_reasons_and_a_concepts_panel_with_the_tree(page):
    phone = {"width": 375, "height": 667, "deviceScaleFactor": 1, "mobile": True}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        assert page.execute_script("return document.documentElement.scrollWidth") == 375
        assert find(page, ".picks").size["width"] <= 375
        assert find(page, ".explorer").size["height"] <= 667
    finally:
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_departure_from_the_protocol_stands_beside_its_plot(browser, tmp_path):
    world = World(tmp_path).write()
    ratings = world.data / "ratings.csv"
    ratings.write_text("".join(f"{line.rpartition(',')[0]}\n" for line in ratings.read_text().splitlines()))
    workspace = Workspace(tmp_path / "workspace")
    workspace.run(world.data, links=False, model="popular")
    workspace.evaluate()
    browser.get(workspace.report().as_uri())
    assert "no timestamps" in find(browser, "#evaluation .warning").text


def test_a_run_with_no_source_and_no_ratings_has_a_report(browser, tmp_path):
    world = World(tmp_path).write()
    (world.data / "ratings.csv").unlink()
    workspace = Workspace(tmp_path / "workspace")
    workspace.run(world.data, links=False)
    browser.get(workspace.report().as_uri())
    assert "30 films, 0 users" in find(browser, "header").text and browser.get_log("browser") == []
