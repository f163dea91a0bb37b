"""The report names no user, shows nobody's history, and gives away no path or secret."""

import base64
import re
import zlib

import pandas as pd
import pytest

from cinetaxa import Dataset, Workspace
from cinetaxa.report.privacy import origins
from tests.workspace.world import TITLES, World

USERS = [f"zq{n}@people.example" for n in range(8)]
FILMS = pd.DataFrame(
    [(item, f"{title} (1990)", "Drama") for item, title in TITLES.items()]
    + [("30", "Unlinked One (1950)", "Drama"), ("31", "Unlinked Two (1951)", "Drama")],
    columns=["item", "title", "genres"],
)
CROWD = [(user, str(item), 5, item) for n, user in enumerate(USERS) for item in range(n % 3, 12 + n % 3)]


def report(folder, ratings, taggings=(), model="popular", films=FILMS, evaluate=False):
    data = Dataset.from_frames(
        films,
        pd.DataFrame(ratings, columns=["user", "item", "rating", "timestamp"]),
        pd.DataFrame(taggings, columns=["user", "item", "tag"]) if taggings else None,
    )
    workspace = Workspace(folder / "workspace")
    workspace.run(data, dbpedia=World(folder).write().source, model=model)
    if evaluate:
        workspace.evaluate()
    return unpacked(workspace)


def unpacked(workspace):
    """The page with its blocks of data as text, and without its times."""
    page = re.sub("<time.*?</time>", "", workspace.report().read_text("utf-8"))
    return re.sub(
        '(?<=octet-stream">)[^<]+', lambda block: zlib.decompress(base64.b64decode(block[0])).decode(), page
    )


def recommendations(page):
    return re.search(r'<section id="recommendations">.*?</section>', page, re.DOTALL)[0]


@pytest.mark.parametrize("model", ["item-knn", "taxonomy-knn", "tags-combined"])
def test_it_holds_no_user_id_and_no_tag_of_one_or_two_users(tmp_path, model):
    taggings = [(user, "3", "sharedword") for user in USERS[:3]]
    taggings += [(user, "3", "pairword") for user in USERS[:2]]
    taggings += [("zq-only-tags", item, "ownword") for item in ("3", "4", "5")]
    taggings += [(user, "3", "drama!?!") for user in USERS[:2]]  # curated maps it, and keeps it as a synonym
    page = report(tmp_path, CROWD, taggings, model, evaluate=True)
    assert '"labels":["sharedword"' in page and recommendations(page).count("<strong>") == 15
    assert not re.search(r"zq\d@|zq-only|people\.example|pairword|ownword|drama(!|%21)", page)


@pytest.mark.parametrize("others", [[], CROWD], ids=["alone", "in a crowd"])
def test_it_is_the_same_whichever_rare_films_one_person_liked_and_tagged(tmp_path, others):
    def page(name, items):
        ratings = [("someone", item, 5, 0) for item in items]
        return report(tmp_path / name, others + ratings, [("someone", items[0], f"{name}word")])

    assert page("first", ["20", "21", "30"]) == page("second", ["28", "29", "31"])


def test_a_common_tag_does_not_show_that_someone_watched_a_rare_film(tmp_path):
    common = [(user, "3", "sharedword") for user in USERS[:3]]

    def page(item):
        return report(tmp_path / item, CROWD, [*common, (USERS[0], item, "sharedword")])

    assert page("20") == page("28") != page("4")


def test_a_title_that_two_films_share_is_not_used_for_a_newcomer(tmp_path):
    films = FILMS.assign(title=FILMS["title"].mask(FILMS["item"].isin(["2", "3"]), "Twin (1990)"))
    shown = recommendations(report(tmp_path, CROWD, model="item-knn", films=films))
    assert shown.count("<h3>") == 3 and not re.search("<cite><a[^>]*>Twin", shown)


def test_it_holds_no_folder_of_the_data_the_sources_or_an_evaluated_file(tmp_path):
    folder = tmp_path / "my private folder"
    world, workspace = World(folder).write(), Workspace(folder / "workspace")
    workspace.run(world.data, dbpedia=world.source, model="popular")
    workspace.evaluate(save_lists=folder / "lists")
    [saved] = (folder / "lists").iterdir()
    (folder / saved.name).write_text("".join(saved.read_text().splitlines(keepends=True)[:30]))
    workspace.evaluate(lists={str(file): file for file in (saved, folder / saved.name)})
    page = unpacked(workspace)
    assert "dbpedia.nt" in page and f"{saved.name} (2) has no list" in page
    assert "private folder" not in page and tmp_path.name not in page


def test_only_the_host_of_an_endpoint_is_named():
    endpoints = [{"url": "https://me:word@graph.example:8890/key-123/sparql?token=456"}]
    assert origins({"endpoints": endpoints, "files": []}) == ["graph.example"]
