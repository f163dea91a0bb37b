"""The data of the report's sections on links, tag clouds and evaluations."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from cinetaxa import evaluation, tags
from cinetaxa.evaluation import Evaluation
from cinetaxa.features import Corpus
from cinetaxa.linking import DOUBTFUL, Linking, review
from cinetaxa.report.privacy import MIN_USERS

REVIEW_ROWS = 200
CLOUDS = 4
CLOUD_TAGS = 30


def link_section(name: str, linking: Linking, corpus: Corpus, shown: pd.DataFrame) -> dict[str, Any]:
    """One source's link coverage, and the top of its review queue, ordered by the `shown` ratings."""
    ratings, links = corpus.dataset.ratings, linking.links
    queue = review(linking, shown)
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
    """A few films' tag clouds as SVG, with their text. `popular` lists the films, most-rated first."""
    return [
        {"svg": tags.cloud_svg(cloud), "title": cloud.title, "tags": ", ".join(cloud.weights)}
        for cloud in islice(_clouds(corpus, popular), CLOUDS)
    ]


def _clouds(corpus: Corpus, popular: list[str]) -> Iterator[tags.Cloud]:
    """The shared tags of the films with the most taggers, then the attributes of the most-rated films."""
    clouds, done = tags.Clouds(corpus), set()
    taggers = corpus.dataset.taggings.groupby("item", observed=True)["user"].nunique()
    for item in taggers[taggers >= MIN_USERS].sort_values(ascending=False, kind="stable").index:
        cloud = clouds.film(item, CLOUD_TAGS)
        if shared := {tag: users for tag, users in cloud.weights.items() if users >= MIN_USERS}:
            done.add(item)
            yield replace(cloud, weights=shared)
    described = set().union(*(graph.attributes["item"] for graph in corpus.graphs.values())) - done
    for item in popular:
        if item in described and (cloud := clouds.film(item, CLOUD_TAGS, attributes=True)).weights:
            yield cloud


def evaluation_sections(results: Mapping[str, Evaluation], corpus_key: str) -> list[dict[str, Any]]:
    """The plot, the table and the warnings of each protocol's latest evaluation."""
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
