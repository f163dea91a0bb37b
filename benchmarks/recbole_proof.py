"""Shows that RecBole itself loads exports, loses no interaction, and trains each kind of model on them.

    python -m benchmarks.recbole_proof [DATA] [--scratch DIR] [--torch REQUIREMENT]

RecBole is installed in an environment of its own. What it holds is mapped back to MovieLens ids and
compared, pair by pair, with `u.data`. A control without our entities for unlinked films must lose
exactly their ratings, which shows that the comparison can fail. A sequential and a context-aware model
are then trained on the demo's sample, with and without a frozen split. Exit code 1 if any check fails.
"""

import argparse
import json
import math
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.speed.harness import own_python
from cinetaxa import Workspace
from cinetaxa.datasets import write_sample
from cinetaxa.evaluation import split

# RecBole states no upper bounds, but predates NumPy 2, pandas 3, and SciPy 1.13's sparse classes.
REQUIREMENTS = "recbole==1.2.1", "numpy<2", "pandas<3", "scipy<1.13", "setuptools<81"
NAME = "ml-100k-cinetaxa"


def _id_map(export: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(export / "ids" / f"{name}.tsv", sep="\t", dtype=str, keep_default_na=False)


def _run_recbole(python: Path, export: Path, model: str, epochs: int, kind: str = "") -> dict:
    """Load an export in RecBole and train on it. Returns what it loaded, with pairs in MovieLens ids."""
    script, result = Path(__file__).parent / "peers" / "recbole_epoch.py", export / "loaded.json"
    command = [python, script, f"{NAME}{kind}.yaml", model, str(epochs), result]
    done = subprocess.run(command, cwd=export / "recbole", capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"RecBole failed:\n{done.stderr[-4000:]}")
    loaded = json.loads(result.read_bytes())
    users, items = (_id_map(export, name)["original"].tolist() for name in ("users", "items"))
    loaded["parts"] = {
        part: [(users[u], items[i]) for u, i in rows] for part, rows in loaded["parts"].items()
    }
    loaded["histories"] = [[items[i] for i in films] for films in loaded.get("histories", ())]
    loaded["pairs"] = sorted(pair for rows in loaded["parts"].values() for pair in rows)
    return loaded


def _drop_unlinked_entities(export: Path) -> set[str]:
    """Cut the link file down to the linked films, as a conversion by hand would. Returns the unlinked ids."""
    items = _id_map(export, "items")
    linked = (items.filter(like="_iri") != "").any(axis=1)
    lines = "".join(f"{item}\t{item}\n" for item in items.loc[linked, "item"])
    (export / "recbole" / NAME / f"{NAME}.link").write_text(f"item_id:token\tentity_id:token\n{lines}")
    return set(items.loc[~linked, "original"])


def _run_checks(python: Path, data: Path, folder: Path, model: str) -> dict[str, bool]:
    """Export ML-100K three ways, load each in RecBole, and return whether each check passed."""
    ratings = sorted(
        tuple(line.split("\t")[:2]) for line in (data / "ml-100k/u.data").read_text().splitlines()
    )
    workspace = Workspace(folder / "workspace")
    workspace.run(data / "ml-100k", dbpedia=data / "dbpedia", freebase=data / "freebase", model="popular")
    counts = workspace.export(folder / "whole", "recbole", name=NAME).card["counts"]
    workspace.export(folder / "frozen", ["recbole", "parquet"], name=NAME, split="temporal")
    shutil.copytree(folder / "whole", folder / "control")
    unlinked = _drop_unlinked_entities(folder / "control")

    print("| Export | Interactions | Lost | Triples | Loss | nDCG@10 |\n|---|---|---|---|---|---|")
    checks, results = {}, {}
    for name, epochs in ("whole", 1), ("frozen", 1), ("control", 0):
        loaded = results[name] = _run_recbole(python, folder / name, model, epochs)
        trained = f"{loaded['loss']:.2f} | {loaded['metrics']['ndcg@10']:.4f}" if epochs else " | "
        lost = len(set(ratings) - set(loaded["pairs"]))
        print(
            f"| {name} | {len(loaded['pairs']):,} | {lost:,} | {loaded['triples']:,} | {trained} |",
            flush=True,
        )
        if epochs:
            graph = loaded["triples"], loaded["entities"], loaded["linked"]
            checks[f"{name}: every interaction, once"] = loaded["pairs"] == ratings
            checks[f"{name}: the whole graph"] = graph == (
                counts["triples"],
                counts["entities"],
                counts["films"],
            )
            checks[f"{name}: a finite loss"] = math.isfinite(loaded["loss"])

    ours = pd.read_parquet(folder / "frozen/parquet/ratings.parquet")
    users, items = (_id_map(folder / "frozen", name)["original"].to_numpy() for name in ("users", "items"))
    checks["frozen: the split of the Parquet export"] = all(
        set(zip(users[rows["user"]], items[rows["item"]], strict=True))
        == set(results["frozen"]["parts"][part])
        for part, rows in ours.groupby("part")
    )
    kept = [pair for pair in ratings if pair[1] not in unlinked]
    checks["control: loses the unlinked films' ratings"] = results["control"]["pairs"] == kept != ratings
    return checks


def _check_other_models(python: Path, folder: Path) -> dict[str, bool]:
    """Train SASRec and FM on the sample, and compare what they were given with the split."""
    write_sample(folder)
    workspace = Workspace(folder / "workspace")
    workspace.run(folder / "films", dbpedia=folder / "dbpedia", model="popular")
    ratings, checks = workspace.dataset.ratings.astype({"user": str, "item": str}), {}
    for protocol in None, "leave-last-out", "temporal":
        name = protocol or "no split"
        export = workspace.export(folder / name, "recbole", name=NAME, split=protocol).path
        sasrec = _run_recbole(python, export, "SASRec", 1, "-sequential")
        # Left to itself, RecBole holds out each user's last film for a sequential model.
        parts = split(workspace.corpus, protocol or "leave-last-out").parts()
        known = ratings[parts != "test"].groupby("user")["item"].agg(list)
        predicted = ratings.assign(part=parts)[ratings["user"].duplicated()]
        checks[f"SASRec, {name}: every rating but a user's first, in its part"] = all(
            sorted(zip(rows["user"], rows["item"], strict=True)) == sorted(sasrec["parts"][part])
            for part, rows in predicted.groupby("part")
        )
        wanted = [known[user][-50:] for user, _ in sasrec["parts"]["test"]]
        checks[f"SASRec, {name}: test histories are the last 50 known films"] = sasrec["histories"] == wanted
        checks[f"SASRec, {name}: a finite loss"] = math.isfinite(sasrec["loss"])
        if protocol != "leave-last-out":
            fm = _run_recbole(python, export, "FM", 1, "-context")
            counts = len(ratings), int((ratings["rating"] >= 4).sum())
            checks[f"FM, {name}: every rating, positive from 4"] = (
                len(fm["pairs"]),
                fm["positive"],
            ) == counts
            checks[f"FM, {name}: an AUC"] = 0 < fm["metrics"]["auc"] < 1
    return checks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--scratch", type=Path, help="keeps RecBole's environment between runs")
    parser.add_argument("--torch", default="torch==2.13.0", help="pip's requirement; a CPU build is enough")
    parser.add_argument("--model", default="CKE", help="a knowledge-aware model of RecBole's")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.scratch or Path(temporary)).resolve()
        python = own_python(scratch / "recbole", arguments.torch, *REQUIREMENTS)
        checks = _run_checks(python, arguments.data.resolve(), Path(temporary), arguments.model)
        checks |= _check_other_models(python, Path(temporary) / "sample")
    print("", *(f"{'ok' if passed else 'FAILED':7}{check}" for check, passed in checks.items()), sep="\n")
    raise SystemExit(0 if all(checks.values()) else 1)


if __name__ == "__main__":
    main()
