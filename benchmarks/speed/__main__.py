"""Prints a Markdown table of times, peak memory and ratios."""

import argparse
import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

from benchmarks.speed.harness import Call, Command, Row, Timing


def _print(row: Row, measured: list[tuple[Command | Call, Timing]]) -> None:
    """Time a row's sides, unless an earlier row has `measured` the very same."""

    def timing(side: Command | Call) -> Timing:
        if not any(side is known for known, _ in measured):
            measured.append((side, side.measure()))
        return next(found for known, found in measured if side is known)

    peers = [(peer, timing(peer.side)) for peer in row.peers]
    ours = timing(row.ours)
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
    measured: list[tuple[Command | Call, Timing]] = []
    with tempfile.TemporaryDirectory() as temporary:
        for topic in arguments.topics or topics:
            scratch = (arguments.scratch or Path(temporary)).resolve() / topic
            scratch.mkdir(parents=True, exist_ok=True)
            for row in importlib.import_module(f"benchmarks.speed.{topic}").rows(
                arguments.data.resolve(), scratch
            ):
                _print(row, measured)


if __name__ == "__main__":
    main()
