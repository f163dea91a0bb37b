"""Time and peak memory of the commands as the data grows. Prints a Markdown table for each size.

python -m benchmarks.scale SCRATCH [MULTIPLE...] [--dask]
"""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generate import generate
from benchmarks.speed.harness import CINETAXA, Command, extended_copy


def _next_day(films: Path, later: Path) -> Path:
    """A copy of generated data with one more film, and 1,000 ratings of it."""
    ratings = "".join(f"{user},9999999,4.0,1700000000\n" for user in range(1, 1001))
    more = {"movies.csv": "9999999,Another Day (2023),Drama\n", "ratings.csv": ratings}
    return extended_copy(films, later, more)


def _commands(data: Path, scratch: Path) -> Iterator[tuple[str, list]]:
    """Each command's name and arguments. A model is fitted by the first command that names it."""
    run = ["run", data / "films", "--dbpedia", data / "dbpedia"]
    yield "`run`", run
    yield "`run` again", run
    for words, output in (
        ("recommend --user 1", None),
        ("recommend --all", "lists.tsv"),
        ("recommend --user 1 --model taxonomy-knn", None),
        ("recommend --user 1 --model item-knn", None),
        ("recommend --user 1 --model ease", None),
        ("recommend --all --model tags-combined", "lists.tsv"),
        ("taxonomy films comedy", None),
        ("evaluate", None),
        ("export", "export"),
        ("split --protocol temporal", "split"),
        ("report", "report.html"),
    ):
        yield f"`{words}`", [*words.split(), *(["-o", scratch / output] if output else [])]
    yield "`update` with one film and 1,000 ratings", ["update", _next_day(data / "films", scratch / "later")]


def _with_dask(data: Path) -> Iterator[tuple[str, list]]:
    """Commands on threads, and on two Dask workers of this machine. The memory is the client's alone."""
    from distributed import LocalCluster

    yield "`run`", ["run", data / "films", "--dbpedia", data / "dbpedia"]
    commands = "recommend --all", "evaluate --model item-knn --protocol user-folds --folds 2"
    # These go first, because starting a cluster limits this process's children to one thread.
    yield from ((f"`{words}`", words.split()) for words in commands)
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        for words in commands:
            yield f"`{words} --dask`", [*words.split(), "--dask", cluster.scheduler_address]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scratch", type=Path, help="keeps the generated data between runs")
    parser.add_argument("multiples", nargs="*", type=int, default=[10, 32], help="millions of ratings")
    parser.add_argument("--dask", action="store_true", help="compare threads with a Dask cluster instead")
    arguments = parser.parse_args()
    for multiple in arguments.multiples:
        data, work = arguments.scratch / f"data-{multiple}", arguments.scratch / "work"
        if not data.exists():
            generate(data, multiple)
        shutil.rmtree(work, ignore_errors=True)
        print(f"\n| Command | {multiple} million ratings |\n|---|---|")
        for name, words in _with_dask(data) if arguments.dask else _commands(data, work):
            timing = Command([*CINETAXA, *words, "-w", work / "workspace"], repeats=1).measure()
            print(f"| {name} | {timing} |", flush=True)


if __name__ == "__main__":
    main()
