"""A corpus small enough to work out by hand."""

import pandas as pd

from cinetaxa.datasets import Dataset, Scale
from cinetaxa.features import Corpus
from tests.recommenders.corpora import graph_of

PARENTS = {
    "Film": [],
    "Films by genre": ["Film"],
    "Science fiction films": ["Films by genre"],
    "Cyberpunk films": ["Science fiction films"],
    "Space opera films": ["Science fiction films"],
    "Western films": ["Films by genre"],
}
CARRIED = {1: ["Cyberpunk films"], 2: ["Space opera films"], 3: ["Western films"], 4: ["Cyberpunk films"]}
TITLES = ["Blade Runner (1982)", "Star Wars (1977)", "Unforgiven (1992)", "Akira (1988)", "Unknown (2000)"]


def dataset(taggings=(), ratings=(), titles=TITLES, edition="custom", **columns):
    items = pd.DataFrame({"item": range(1, len(titles) + 1), "title": titles} | columns)
    return Dataset.from_frames(
        items,
        pd.DataFrame(ratings, columns=["user", "item", "rating"]) if ratings else None,
        pd.DataFrame(taggings, columns=["user", "item", "tag"]) if taggings else None,
        scale=Scale(1, 5),
        edition=edition,
    )


def corpus(taggings=(), ratings=()):
    return Corpus(dataset(taggings, ratings), {"genres": graph_of("genres", PARENTS, CARRIED)})


def clouds(**tags):
    rows = [(item, tag, 1.0) for item, cloud in tags.items() for tag in cloud.split(",")]
    return pd.DataFrame(rows, columns=["item", "tag", "weight"])
