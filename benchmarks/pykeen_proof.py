"""Shows that PyKEEN itself loads the export of the demo's sample whole, and trains on it.

    python -m benchmarks.pykeen_proof [--scratch DIR] [--torch REQUIREMENT]

PyKEEN is installed in an environment of its own. Exit code 1 if any check fails.
"""

import argparse
import json
import math
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.speed.harness import own_python
from cinetaxa import Workspace
from cinetaxa.datasets import write_sample


def _run_checks(python: Path, folder: Path) -> dict[str, bool]:
    write_sample(folder)
    workspace = Workspace(folder / "workspace")
    workspace.run(folder / "films", dbpedia=folder / "dbpedia", freebase=folder / "freebase", model="popular")
    counts = workspace.export(folder / "export", ["pykeen", "parquet"]).card["counts"]
    command = [python, Path(__file__).parent / "peers" / "pykeen_epoch.py", folder / "held.json"]
    done = subprocess.run(command, cwd=folder / "export/pykeen", capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"PyKEEN failed:\n{done.stderr[-4000:]}")
    held = json.loads((folder / "held.json").read_bytes())
    print(held["counts"])
    ours = pd.read_parquet(folder / "export/parquet/triples.parquet")[["head", "relation", "tail"]]
    return {
        "at its defaults, every entity, relation and triple": held["counts"].items() <= counts.items(),
        "with the maps, the ids of the other formats": sorted(held["triples"]) == ours.to_numpy().tolist(),
        "TransE: a finite loss": math.isfinite(held["loss"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scratch", type=Path, help="keeps PyKEEN's environment between runs")
    parser.add_argument("--torch", default="torch==2.13.0", help="pip's requirement; a CPU build is enough")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.scratch or Path(temporary)).resolve()
        checks = _run_checks(
            own_python(scratch / "pykeen", arguments.torch, "pykeen==1.11.1"), Path(temporary)
        )
    print(*(f"{'ok' if passed else 'FAILED':7}{check}" for check, passed in checks.items()), sep="\n")
    raise SystemExit(0 if all(checks.values()) else 1)


if __name__ == "__main__":
    main()
