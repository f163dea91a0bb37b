"""A workspace with all that loaders trip over: odd ids and titles, shared pages, films without facts."""

import random

import pandas as pd

from cinetaxa import Dataset, Workspace
from tests.workspace.world import RESOURCE, TITLES, World

ODD = ["NA", "null", "007", "7", "a b", "=1+1", "é", 'x"y', "[PAD]", "-1"]
LINKED = {
    ODD[n] if n < len(ODD) else str(n + 100): f"{title} (1990)" for n, title in enumerate(TITLES.values())
}
TWIN, ORIGINAL = "twin", "NA"
BARE = {"none": "None", "quote": '"Unclosed\tquote', "formula": "=cmd|' /C calc'!A0", "untitled": "N/A"}
UNRATED = "zz unrated"
USERS = [*ODD, *map(str, range(20, 35))]
LABEL = '=SUM(A1) <b>\\"x\\"\\t|'
DIRECTOR = f"{RESOURCE}Agnès\u00a0Varda"


def dataset(*, times=True):
    titles = LINKED | {TWIN: LINKED[ORIGINAL], "genre only": "Nowhere Known (1931)"} | BARE
    films = [(item, title, "" if item in BARE else "Drama|Film Noir") for item, title in titles.items()]
    draw = random.Random(0)
    ratings = [
        (user, item, draw.randint(1, 10) / 2, 1_000_000_000 + 10 * step)
        for user in USERS
        for step, item in enumerate(draw.sample(sorted(titles), 12))
    ]
    # Each tag names its rating, so that a leak can be traced.
    taggings = [(user, item, f"t{n}q", when) for n, (user, item, _, when) in enumerate(ratings)]
    taggings.append(("only tags", "NA", "null", 1_000_000_000))
    ratings += [(f"once {n}", item, 4.0, 1_000_000_000) for n, item in enumerate(sorted(titles)[:8])]
    table = pd.DataFrame(ratings, columns=["user", "item", "rating", "timestamp"])
    return Dataset.from_frames(
        pd.DataFrame([*films, (UNRATED, "Never Seen (1932)", "")], columns=["item", "title", "genres"]),
        table if times else table.drop(columns="timestamp"),
        pd.DataFrame(taggings, columns=["user", "item", "tag", "timestamp"]),
    )


def source(folder):
    world = World(folder / "world", labels={"Amber_films": LABEL}, described=set())
    world.subjects["29"] = set()
    world.edges.add(("Comedy_films", "Amber_films"))
    world.write()
    page = f"<{RESOURCE}Amber_Road_(1990_film)>"
    with world.source.open("a", encoding="utf-8") as stream:
        for role in "director", "writer":
            stream.write(f"{page} <http://dbpedia.org/ontology/{role}> <{DIRECTOR}> .\n")
    return world.source


def build(folder, data=None, location=None):
    workspace = Workspace(folder / "workspace")
    workspace.run(data or dataset(), dbpedia=location or source(folder), model="popular", force=True)
    return workspace
