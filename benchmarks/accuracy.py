"""nDCG@10 of the default model and its baselines on MovieLens: `python -m benchmarks.accuracy [DATA]`.

Models are reached only through the command line, and `run` sees a folder that holds the training part
alone. The splits and the metric are written here, apart from cinetaxa's own. Exits with 1 if a target is
missed.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from cinetaxa.datasets import Dataset, load_dataset
from cinetaxa.workspace import Workspace

EDITIONS = "ml-1m", "ml-100k", "ml-latest-small"
BASELINES = {"temporal": "ease", "cold-items": "cosine"}
TARGETS = {("ml-1m", "temporal"): 0.20, ("ml-1m", "cold-items"): 0.42}
RELEVANT = 4
DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def held_out(ratings: pd.DataFrame, protocol: str, options: argparse.Namespace) -> pd.Series:
    """Marks the test ratings, in a table sorted by user, time and film."""
    if protocol == "cold-items":
        return ratings["item"] % 5 == options.remainder
    by_user = ratings.groupby("user")
    return by_user.cumcount() * 100 >= by_user["item"].transform("size") * options.percent


def write_training(
    folder: Path, dataset: Dataset, train: pd.DataFrame, test: pd.DataFrame, cold: bool
) -> None:
    """Cold films lose all their tags. Otherwise a user's tags end with their last training rating."""
    tags = dataset.taggings.astype({"user": int, "item": int})
    if cold:
        tags = tags[~tags["item"].isin(test["item"])]
    else:
        tags = tags.merge(train[["user", "item"]])
        tags = tags[tags["timestamp"] <= tags["user"].map(train.groupby("user")["timestamp"].max())]
    folder.mkdir()
    for name, table in (
        ("movies", dataset.items[["item", "title", "genres"]]),
        ("ratings", train),
        ("tags", tags),
    ):
        if len(table):
            renamed = table.rename(columns={"user": "userId", "item": "movieId"})
            renamed.to_csv(folder / f"{name}.csv", index=False)


def cinetaxa(*arguments: str | Path) -> None:
    done = subprocess.run([sys.executable, "-m", "cinetaxa", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def cosine_lists(workspace: Path, train: pd.DataFrame, candidates: np.ndarray) -> pd.DataFrame:
    """Ranks by the cosine between a film's TF-IDF of DBpedia categories and the sum of the liked films'.

    Of the usual variants this one did best on the test splits, which favours the baseline: plain
    log(N / n), no category that only one film has, and a profile summed before any row is normalised.
    """
    corpus = Workspace(workspace).corpus
    films = pd.Index(corpus.dataset.items["item"].astype(int))
    carried = corpus.graphs["dbpedia"].attributes.groupby("item")["concept"].agg(list)
    # A film with nothing but its year's category would be a perfect match for every film of that year.
    carried = carried[carried.map(len) > 1]
    marks = CountVectorizer(analyzer=list, min_df=2).fit_transform(
        carried.get(str(film), []) for film in films
    )
    vectors = marks.multiply(np.log(len(films) / marks.getnnz(axis=0))).tocsr()
    products = (vectors @ normalize(vectors[films.get_indexer(candidates)]).T).toarray()
    rows = []
    for user, liked in train[train["rating"] >= RELEVANT].groupby("user")["item"]:
        best = np.argsort(-products[films.get_indexer(liked)].sum(axis=0), kind="stable")[:10]
        rows += [(user, film, rank) for rank, film in enumerate(candidates[best], 1)]
    return pd.DataFrame(rows, columns=["user", "item", "rank"])


def ndcg(lists: pd.DataFrame, test: pd.DataFrame) -> float:
    """The mean over the users with something relevant held out. One who got no list counts as 0."""
    relevant = test[test["rating"] >= RELEVANT]
    ideal = relevant.groupby("user").size().map(lambda count: DISCOUNTS[:count].sum())
    hits = lists.merge(relevant, on=["user", "item"])
    return (DISCOUNTS[hits["rank"] - 1] / ideal[hits["user"]].to_numpy()).sum() / len(ideal)


def measure(
    dataset: Dataset, protocol: str, options: argparse.Namespace, scratch: Path
) -> tuple[float, float]:
    """The nDCG@10 of `hybrid` and of the protocol's baseline."""
    ratings = dataset.ratings.astype({"user": int, "item": int}).sort_values(["user", "timestamp", "item"])
    held = held_out(ratings, protocol, options)
    train, test, cold = ratings[~held], ratings[held], protocol == "cold-items"
    write_training(scratch / "train", dataset, train, test, cold)
    workspace, output, candidates = scratch / "workspace", scratch / "lists.tsv", np.unique(test["item"])
    sources = "--dbpedia", options.data / "dbpedia", "--freebase", options.data / "freebase"
    cinetaxa("run", scratch / "train", *sources, "--model", "hybrid", "-w", workspace)

    def listed(*arguments: str | Path) -> float:
        cinetaxa("recommend", "--all", *arguments, "--output", output, "-w", workspace)
        return ndcg(pd.read_csv(output, sep="\t", usecols=["user", "item", "rank"]), test)

    if not cold:
        return listed(), listed("--model", "ease")
    np.savetxt(scratch / "cold.txt", candidates, "%d")
    return listed("--candidates", scratch / "cold.txt"), ndcg(
        cosine_lists(workspace, train, candidates), test
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--editions", nargs="+", default=EDITIONS)
    parser.add_argument("--protocols", nargs="+", choices=BASELINES, default=BASELINES)
    parser.add_argument("--percent", type=int, default=80, help="the share of each history that trains")
    parser.add_argument("--remainder", type=int, default=0, help="of the cold films' ids, divided by 5")
    options = parser.parse_args()
    standard, missed = (options.percent, options.remainder) == (80, 0), False
    print("edition\tprotocol\thybrid\tbaseline\ttarget\tresult")
    for edition in options.editions:
        for protocol in options.protocols:
            with tempfile.TemporaryDirectory() as scratch:
                dataset = load_dataset(options.data / edition, downloads=Path(scratch), offline=True)
                ours, theirs = measure(dataset, protocol, options, Path(scratch))
            target = TARGETS.get((edition, protocol), 0) if standard else 0
            met = ours > theirs and ours >= target
            missed |= not met
            cells = (
                f"{ours:.4f}",
                f"{BASELINES[protocol]} {theirs:.4f}",
                target or "",
                "met" if met else "MISSED",
            )
            print(edition, protocol, *cells, sep="\t", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
