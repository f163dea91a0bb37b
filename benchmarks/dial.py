"""Accuracy against calibration along the dial: `python -m benchmarks.dial [DATA] [--plot FILE.svg]`.

`hybrid` is fitted on the training part of `temporal` and measured on its test part.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.accuracy import ndcg
from benchmarks.curated import all_sources
from cinetaxa import Workspace
from cinetaxa.evaluation import split
from cinetaxa.features import Corpus
from cinetaxa.recommenders import Dial, fit, item_positions

SETTINGS = 0, 0.1, 0.25, 0.5, 0.75, 1
EDITIONS = {"ml-1m": "#0072b2", "ml-latest-small": "#d55e00"}


def curve(corpus: Corpus) -> pd.DataFrame:
    """For each setting: nDCG@10, the mean divergence from users' genres, and how well known the films are."""
    divided = split(corpus)
    model, rows = fit("hybrid", divided.train), {}
    test = divided.held_out.astype({"user": str, "item": str})
    counts = model.histories.film_counts()
    for adventure in SETTINGS:
        dial = Dial.of(adventure, model.dataset, corpus.curated)
        table = model.recommend(dial=dial)
        lists = item_positions(model.dataset, table["item"]).reshape(-1, 10)
        divergence = dial.miscalibration(model.histories, lists).mean()
        rows[adventure] = ndcg(table, test), divergence, np.median(counts[lists]), len(np.unique(lists))
    return pd.DataFrame(rows, ["nDCG@10", "divergence", "median ratings", "films listed"]).T


def plot(curves: dict[str, pd.DataFrame], file: Path) -> None:
    style = {"svg.fonttype": "none", "svg.hashsalt": "cinetaxa", "font.size": 9}
    with matplotlib.rc_context(style | {"axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure((6.4, 3.2), layout="constrained")
        axes = figure.subplots()
        for edition, points in curves.items():
            axes.plot("divergence", "nDCG@10", "o-", data=points, color=EDITIONS[edition], label=edition)
            for adventure, (accuracy, divergence, *_) in points.iterrows():
                axes.annotate(f"{adventure:g}", (divergence, accuracy), (5, -10), textcoords="offset points")
        axes.set(xlabel="Divergence from the user's spread of genres (lower is better calibrated)")
        axes.set(ylabel="nDCG@10", title="hybrid at each value of --adventure", xlim=0, ylim=0)
        axes.legend(frameon=False, loc="lower right")
        figure.savefig(file, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--plot", type=Path, metavar="FILE.svg")
    options, curves = parser.parse_args(), {}
    for edition in EDITIONS:
        with TemporaryDirectory() as folder:
            workspace = Workspace(folder)
            workspace.run(options.data / edition, model="popular", **all_sources(options.data))
            curves[edition] = curve(workspace.corpus)
        print(edition, curves[edition].round(3).to_string(), sep="\n", flush=True)
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
