"""Time and peak memory of `run` with the default model, and of recommending, as the data grows.

python -m benchmarks.scale SCRATCH [MULTIPLE...]
"""

import argparse
import shutil
from pathlib import Path

from benchmarks.generate import generate
from benchmarks.speed.harness import CINETAXA, Command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scratch", type=Path, help="keeps the generated data between runs")
    parser.add_argument("multiples", nargs="*", type=int, default=[1, 10, 32], help="millions of ratings")
    arguments = parser.parse_args()
    print("| Ratings | `run` | `run` again | `recommend --user` | `recommend --all` |\n|---|---|---|---|---|")
    for multiple in arguments.multiples:
        data, workspace = arguments.scratch / f"data-{multiple}", arguments.scratch / f"workspace-{multiple}"
        if not data.exists():
            generate(data, multiple)
        shutil.rmtree(workspace, ignore_errors=True)
        run = ["run", data / "films", "--dbpedia", data / "dbpedia"]
        everyone = ["recommend", "--all", "--output", arguments.scratch / "lists.tsv"]
        print(f"| {multiple} million |", end="", flush=True)
        for command in run, run, ["recommend", "--user", 1], everyone:
            print(
                f" {Command([*CINETAXA, *command, '-w', workspace], repeats=1).measure()} |",
                end="",
                flush=True,
            )
        print()


if __name__ == "__main__":
    main()
