"""LensKit's user-kNN: fit on a MovieLens folder, then ten films for every user."""

import sys

from lenskit import batch, topn_pipeline
from lenskit.data import load_movielens
from lenskit.knn import UserKNNScorer

if __name__ == "__main__":
    data = load_movielens(sys.argv[1])
    pipeline = topn_pipeline(UserKNNScorer(max_nbrs=120), n=10)
    pipeline.train(data)
    lists = batch.recommend(pipeline, data.users.ids(), 10)
    print(len(lists), "lists")
