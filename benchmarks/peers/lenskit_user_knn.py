"""LensKit's user-kNN: fit on a MovieLens folder, then ten films for every user. Prints the seconds."""

import sys
import time

from lenskit import batch, topn_pipeline
from lenskit.data import load_movielens
from lenskit.knn import UserKNNScorer

if __name__ == "__main__":
    data = load_movielens(sys.argv[1])
    start = time.perf_counter()
    pipeline = topn_pipeline(UserKNNScorer(max_nbrs=120), n=10)
    pipeline.train(data)
    lists = batch.recommend(pipeline, data.users.ids(), 10)
    assert len(lists) == data.user_count
    print(time.perf_counter() - start)
