"""What `hybrid` gives newcomers: `python -m benchmarks.newcomers [DATA] [--seed N]`.

First, held-out users name three films that they liked. Then three little-rated films of one genre are
named, with the catalogue's genres and tags hidden. Exits with 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.curated import GENRES, all_sources, run_without_genres
from cinetaxa import Workspace
from cinetaxa.datasets import load_dataset
from cinetaxa.recommenders import Recommender

DRAWS = 20
FOLDS = {"ml-latest-small": 5, "ml-1m": 1}


def genre_draws(model: Recommender, genres: pd.Series, seed: int) -> pd.DataFrame:
    """By genre, the share of the lists that is `in genre`, and that is from the `top 50` most-rated films.

    Each list is for three films of the genre with 3 to 25 ratings. `genres` is the hidden column.
    """
    rng, ids = np.random.default_rng(seed), model.dataset.items["item"]
    counts = model.dataset.ratings["item"].value_counts()
    little_rated, shares = ids.map(counts).between(3, 25), {}
    for name, label in GENRES.items():
        inside = genres.str.contains(label)
        draws = (rng.choice(ids[inside & little_rated], 3, replace=False) for _ in range(DRAWS))
        listed = pd.concat(model.recommend_liked([f"id:{item}" for item in films])["item"] for films in draws)
        shares[name] = listed.isin(ids[inside]).mean(), listed.isin(counts.index[:50]).mean()
    return pd.DataFrame(shares, ["in genre", "top 50"]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seed", type=int, default=0, help="of the draws of little-rated films")
    options = parser.parse_args()
    data, met = options.data, True
    for edition, folds in FOLDS.items():
        with TemporaryDirectory() as folder:
            workspace = Workspace(folder)
            workspace.run(data / edition, model="popular", **all_sources(data))
            results = workspace.evaluate(["hybrid", "popular"], protocol="newcomers", folds=folds).of("ndcg")
        ours, popular = results.set_index("model")["value"][["hybrid", "popular"]]
        print(f"{edition}: nDCG@10 {ours:.4f}, against {popular:.4f} for popular", flush=True)
        met &= ours >= 1.05 * popular

    with TemporaryDirectory() as folder:
        workspace = run_without_genres(data, "ml-latest-small", all_sources(data), Path(folder))
        genres = load_dataset(data / "ml-latest-small", downloads=workspace.path).items["genres"]
        shares = genre_draws(workspace.model("hybrid"), genres, options.seed)
    shares.loc["all"] = shares.mean()
    print(shares.round(3).to_string())
    sys.exit(not (met and shares.loc["all", "in genre"] >= 0.65 and shares.loc["all", "top 50"] <= 0.3))


if __name__ == "__main__":
    main()
