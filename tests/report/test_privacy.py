"""The report names no user and shows nobody's history."""

import base64
import re

import pandas as pd
import pytest

from cinetaxa import Dataset, Workspace
from tests.workspace.world import TITLES, World

USERS = [f"zq{n}@people.example" for n in range(8)]
FILMS = pd.DataFrame(
    [(item, f"{title} (1990)", "Drama") for item, title in TITLES.items()]
    + [("30", "Unlinked One (1950)", "Drama"), ("31", "Unlinked Two (1951)", "Drama")],
    columns=["item", "title", "genres"],
)
CROWD = [(user, str(item), 5, item) for n, user in enumerate(USERS) for item in range(n % 3, 12 + n % 3)]


def report(folder, ratings, taggings=(), model="popular", films=FILMS, evaluate=False):
    """The page's text, followed by that of its pictures."""
    data = Dataset.from_frames(
        films,
        pd.DataFrame(ratings, columns=["user", "item", "rating", "timestamp"]),
        pd.DataFrame(taggings, columns=["user", "item", "tag"]) if taggings else None,
    )
    workspace = Workspace(folder / "workspace")
    workspace.run(data, dbpedia=World(folder).write().source, model=model)
    if evaluate:
        workspace.evaluate()
    page = workspace.report().read_text("utf-8")
    return page + "".join(base64.b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)', page))


def recommendations(page):
    return re.search(r'<section id="recommendations">.*?</section>', page, re.DOTALL)[0]


@pytest.mark.parametrize("model", ["item-knn", "taxonomy-knn", "tags-combined"])
def test_it_holds_no_user_id_and_no_tag_of_one_or_two_users(tmp_path, model):
    taggings = [(user, "3", "sharedword") for user in USERS[:3]]
    taggings += [(user, "3", "pairword") for user in USERS[:2]]
    taggings += [("zq-only-tags", item, "ownword") for item in ("3", "4", "5")]
    page = report(tmp_path, CROWD, taggings, model, evaluate=True)
    assert "sharedword" in page and "<svg" in page and recommendations(page).count("<strong>") == 15
    assert not re.search(r"zq\d@|zq-only|people\.example|pairword|ownword", page)


@pytest.mark.parametrize("others", [[], CROWD], ids=["alone", "in a crowd"])
def test_it_is_the_same_whichever_rare_films_one_person_liked_and_tagged(tmp_path, others):
    def page(name, items):
        ratings = [("someone", item, 5, 0) for item in items]
        return report(tmp_path / name, others + ratings, [("someone", items[0], f"{name}word")])

    assert page("first", ["20", "21", "30"]) == page("second", ["28", "29", "31"])


def test_a_title_that_two_films_share_is_not_used_for_a_newcomer(tmp_path):
    films = FILMS.assign(title=FILMS["title"].mask(FILMS["item"].isin(["2", "3"]), "Twin (1990)"))
    shown = recommendations(report(tmp_path, CROWD, films=films))
    assert shown.count("<h3>") == 3 and "<cite>Twin" not in shown
