"""Prints a Markdown table of times, peak memory and ratios."""

import argparse
import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

from benchmarks.speed.harness import Row


def _print(row: Row) -> None:
    peers = [(peer, peer.side.measure()) for peer in row.peers]
    ours = row.ours.measure()
    if not row.peers:
        print(f"| {row.work} | {ours} | | | | |", flush=True)
    for peer, theirs in peers:
        ratio = theirs.seconds / ours.seconds
        target = f"{peer.target:g}×" + ("" if ratio >= peer.target else ", missed")
        print(
            f"| {row.work} | {ours} | {peer.name} | {theirs} | {ratio:.1f}× | {target} |",
            flush=True,
        )


def main() -> None:
    modules = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}
    topics = sorted(modules - {"__main__", "harness"})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"default: {' '.join(topics)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--scratch", type=Path, help="keeps generated inputs between runs")
    arguments = parser.parse_args()
    # Installed packages have bytecode. Without it, each process on either side would time the compiler.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Work | cinetaxa | Peer | Peer's cost | Ratio | Target |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        for topic in arguments.topics or topics:
            scratch = (arguments.scratch or Path(temporary)).resolve() / topic
            scratch.mkdir(parents=True, exist_ok=True)
            for row in importlib.import_module(f"benchmarks.speed.{topic}").rows(
                arguments.data.resolve(), scratch
            ):
                _print(row)


if __name__ == "__main__":
    main()
