"""The data of the report's section on tag clouds."""

from typing import Any

import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.report.explorer import Tree

CLOUDS = 4
CLOUD_CONCEPTS = 30


def cloud_sections(tags: pd.DataFrame, tree: Tree | None, films: pd.DataFrame) -> list[dict[str, Any]]:
    """The clouds of the most-tagged films. Where those are too few, the most-rated films' concepts follow.

    A cloud has the film's `item` and `title`, and its `tags` or else its `concepts`.
    """
    titles = films.set_index("item")["title"]
    clouds = []
    for item in tags.groupby("item")["users"].sum().nlargest(CLOUDS).index:
        own = tags[tags["item"] == item]
        own = own.assign(share=own["users"] / own["users"].max()).sort_values("label")
        clouds.append({"item": item, "title": titles[item], "tags": own.to_dict("records"), "concepts": []})
    if tree is not None and len(clouds) < CLOUDS:
        described = is_in(titles.index, tree.stated["item"])
        untagged = titles[described].drop([cloud["item"] for cloud in clouds], errors="ignore")
        for item, title in untagged.head(CLOUDS - len(clouds)).items():
            iris = set(tree.stated.loc[tree.stated["item"] == item, "concept"])
            concepts = sorted(iris, key=tree.numbers.__getitem__)[:CLOUD_CONCEPTS]
            clouds.append({"item": item, "title": title, "tags": [], "concepts": concepts})
    return clouds
