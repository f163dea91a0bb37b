"""The data of the report's sections on links and tag clouds."""

from typing import Any

import pandas as pd

from cinetaxa.datasets import Dataset
from cinetaxa.linking import Linking, review
from cinetaxa.report.explorer import Tree

QUEUE_ROWS = 5
CLOUDS = 4
CLOUD_TAGS = 30


def link_section(name: str, linking: Linking, dataset: Dataset, films: pd.DataFrame) -> dict[str, Any]:
    """One source's link coverage, and the most-rated films of its review queue."""
    raters, links = films.set_index("item")["raters"], linking.links
    queue = review(linking)
    queue = queue.assign(ratings=raters.reindex(queue["item"]).to_numpy())
    doubtful = int((queue["status"] != "missing").sum())
    return {
        "name": name,
        "linked": len(links),
        "rated": dataset.ratings["item"].isin(links["item"]).mean(),
        "confident": len(links) - doubtful,
        "doubtful": doubtful,
        "unlinked": len(linking.unlinked),
        "queue": queue.nlargest(QUEUE_ROWS, "ratings").to_dict("records"),
    }


def cloud_sections(tags: pd.DataFrame, tree: Tree | None, films: pd.DataFrame) -> list[dict[str, Any]]:
    """The clouds of the most-tagged films. Where those are too few, the most-rated films' concepts follow.

    A cloud has the film's `item` and `title`, and its `tags` or else its `concepts`.
    """
    titles = films.set_index("item")["title"]
    clouds = []
    for item in tags.groupby("item")["users"].sum().nlargest(CLOUDS).index:
        own = tags[tags["item"] == item].head(CLOUD_TAGS)
        own = own.assign(share=own["users"] / own["users"].max()).sort_values("label")
        clouds.append({"item": item, "title": titles[item], "tags": own.to_dict("records"), "concepts": []})
    if tree is not None and len(clouds) < CLOUDS:
        described = titles.index.isin(tree.stated["item"].unique())
        untagged = titles[described].drop([cloud["item"] for cloud in clouds], errors="ignore")
        for item, title in untagged.head(CLOUDS - len(clouds)).items():
            iris = set(tree.stated.loc[tree.stated["item"] == item, "concept"])
            concepts = sorted(iris, key=tree.numbers.__getitem__)[:CLOUD_TAGS]
            clouds.append({"item": item, "title": title, "tags": [], "concepts": concepts})
    return clouds
