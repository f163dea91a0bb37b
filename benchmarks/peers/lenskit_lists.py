"""Fits a LensKit model on a MovieLens folder, lists ten films for every user, and prints the seconds.

python lenskit_lists.py FOLDER SCORER [SETTING=NUMBER...]
"""

import sys
import time

from lenskit import batch, knn, topn_pipeline
from lenskit.data import load_movielens

if __name__ == "__main__":
    folder, scorer, *assignments = sys.argv[1:]
    settings = {name: int(value) for name, value in (text.split("=") for text in assignments)}
    data = load_movielens(folder)
    start = time.perf_counter()
    pipeline = topn_pipeline(getattr(knn, scorer)(**settings), n=10)
    pipeline.train(data)
    lists = batch.recommend(pipeline, data.users.ids(), 10)
    seconds = time.perf_counter() - start
    assert [len(films) for films in lists.lists()] == [10] * data.user_count
    print(seconds)
