"""The report's tables and pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinetaxa import evaluation, tags
from cinetaxa.evaluation import Evaluation
from cinetaxa.features import Corpus
from cinetaxa.linking import DOUBTFUL, Linking, review
from cinetaxa.recommenders import Recommender, explain

REVIEW_ROWS = 200
CLOUDS = 4
USERS = 3
LISTED = 5


def link_section(name: str, linking: Linking, corpus: Corpus) -> dict[str, Any]:
    """Coverage by films and by ratings, and the top of the review queue."""
    ratings, links = corpus.dataset.ratings, linking.links
    queue = review(linking, ratings)
    sure = int((links["confidence"] >= DOUBTFUL).sum())
    return {
        "name": name,
        "films": len(links) + len(linking.unlinked),
        "linked": len(links),
        "sure": sure,
        "rated": float(ratings["item"].isin(links["item"]).mean()) if len(ratings) else None,
        "queued": len(queue),
        "queue": queue.head(REVIEW_ROWS).to_dict("records"),
    }


def cloud_pictures(corpus: Corpus, popular: list[str]) -> list[dict[str, str]]:
    """The clouds of the most-tagged films, or else of the most-rated linked ones."""
    clouds = tags.Clouds(corpus)
    tagged = (
        corpus.dataset.taggings["item"]
        .value_counts()
        .sort_index()
        .sort_values(ascending=False, kind="stable")
    )
    described = set().union(*(graph.attributes["item"] for graph in corpus.graphs.values()))
    items = dict.fromkeys([*tagged.index[:CLOUDS], *(item for item in popular if item in described)])
    found = (clouds.film(item, 30) for item in list(items)[:CLOUDS])
    return [
        {"svg": tags.cloud_svg(cloud), "title": cloud.title, "tags": ", ".join(cloud.weights)}
        for cloud in found
        if cloud.weights
    ]


def evaluation_sections(results: Mapping[str, Evaluation], corpus_key: str) -> list[dict[str, Any]]:
    """A plot and the full table for each protocol."""
    return [
        {
            "protocol": protocol,
            "notes": result.about["notes"],
            "stale": result.is_stale(corpus_key),
            "plot": evaluation.evaluation_svg(result),
            "text": evaluation.evaluation_text(result),
        }
        for protocol, result in results.items()
    ]


def samples(model: Recommender[Any], corpus: Corpus) -> list[dict[str, Any]]:
    """Explained lists for the first few users who liked something. They are not picked to flatter."""
    dataset = corpus.dataset
    liked = model.histories.where(model.histories.ratings > dataset.scale.liked_above)
    rows = np.flatnonzero(np.diff(liked.indptr))[:USERS]
    users = dataset.ratings["user"].cat.categories[rows].tolist()
    if not users:
        return []
    table = explain(model, corpus, model.recommend(users, n=LISTED))
    return [
        {
            "user": user,
            "likes": int(liked.indptr[row + 1] - liked.indptr[row]),
            "latest": dataset.items["title"].iloc[liked.take(np.array([row])).items[::-1][:LISTED]].tolist(),
            "rows": table[table["user"] == user].to_dict("records"),
        }
        for user, row in zip(users, rows, strict=True)
    ]
