"""Times cinetaxa beside its peers. Each side runs alone, in a process of its own.

A topic is a module in this folder with a function `rows(data: Path, scratch: Path)` that yields
`Row`s. Run topics with `python -m benchmarks.speed [TOPIC...]` from the checkout.
"""

import compileall
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CINETAXA = [str(Path(sys.executable).with_name("cinetaxa"))]
_RELEASE = "8d76d07"


@dataclass(frozen=True)
class Timing:
    """The best wall time in seconds, and the peak resident memory in MiB."""

    seconds: float
    peak: float

    def __str__(self) -> str:
        seconds = f"{self.seconds:,.0f}" if self.seconds >= 10 else f"{self.seconds:.2g}"
        return f"{seconds} s, {self.peak:,.0f} MiB"


@dataclass(frozen=True)
class Command:
    """A whole process.

    Attributes:
        before: Runs, untimed, ahead of each repeat.
        exits: The exit codes which mean that the work was done.
        self_timed: The last word that the process prints is the seconds that count.
    """

    arguments: Sequence[object]
    before: Callable[[], object] | None = None
    repeats: int = 3
    exits: Collection[int] = (0,)
    self_timed: bool = False

    def measure(self) -> Timing:
        timings = []
        for _ in range(self.repeats):
            if self.before:
                self.before()
            timings.append(self._once())
        return Timing(min(t.seconds for t in timings), max(t.peak for t in timings))

    def _once(self) -> Timing:
        # A child inherits its parent's peak memory, so GNU time, which is small, starts the command.
        with tempfile.NamedTemporaryFile("r") as peak:
            command = ["time", "-qf%M", f"--output={peak.name}", *map(str, self.arguments)]
            output = subprocess.PIPE if self.self_timed else subprocess.DEVNULL
            start = time.perf_counter()
            done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
            seconds = time.perf_counter() - start
            if done.returncode not in self.exits:
                raise SystemExit(f"{command[3:]} failed:\n{done.stderr}")
            return Timing(
                float(done.stdout.split()[-1]) if self.self_timed else seconds, int(peak.read()) / 1024
            )


@dataclass(frozen=True)
class Call:
    """Work inside Python. `prepare(*arguments)`, a module-level function, returns the function to time."""

    prepare: Callable[..., Callable[[], object]]
    arguments: Sequence[object] = ()
    repeats: int = 3

    def measure(self) -> Timing:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(self._here).result()

    def _here(self) -> Timing:
        work = self.prepare(*self.arguments)
        seconds = []
        for _ in range(self.repeats):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
        status = Path(f"/proc/{os.getpid()}/status").read_text()
        return Timing(min(seconds), int(status.split("VmHWM:")[1].split()[0]) / 1024)


@dataclass(frozen=True)
class Peer:
    """Another tool doing the same work. `target` is the least ratio of its time to ours."""

    name: str
    side: Command | Call
    target: float


@dataclass(frozen=True)
class Row:
    """One piece of work, our way of doing it, and the peers' ways, which are timed first."""

    work: str
    ours: Command | Call
    peers: Sequence[Peer] = ()


def extended_copy(folder: Path, copy: Path, more: Mapping[str, str]) -> Path:
    """A copy of a folder's files, with `more` text at the end of those that it names."""
    copy.mkdir(parents=True, exist_ok=True)
    for file in folder.iterdir():
        shutil.copyfile(file, copy / file.name)
    for name, text in more.items():
        with (copy / name).open("ab") as stream:
            stream.write(text.encode())
    return copy


def own_python(folder: Path, *requirements: str, interpreter: str = sys.executable) -> Path:
    """The interpreter of a separate environment, for a peer whose requirements clash with ours."""
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run([interpreter, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        (folder / "ready").touch()
    return python


def first_release(scratch: Path) -> list[object]:
    """The command that starts cinetaxa 0.1.0, which is taken from the checkout's history."""
    folder, checkout = scratch / _RELEASE, Path(__file__).parents[2]
    folder.mkdir(exist_ok=True)
    archive = subprocess.run(["git", "-C", checkout, "archive", _RELEASE], capture_output=True, check=True)
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    compileall.compile_dir(folder / "pipeline", quiet=1)
    return ["env", f"PYTHONPATH={folder / 'pipeline'}", *CINETAXA]
