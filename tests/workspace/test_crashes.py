import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cinetaxa.workspace import Workspace


def in_service(path):
    workspace = Workspace(path)
    attributes = workspace.corpus.graphs["dbpedia"].attributes
    return workspace.snapshot().id, attributes.to_csv(), workspace.model().recommend().to_csv()


@pytest.fixture
def refresh(cli, world):
    """A workspace in service, changed inputs, and what is served before and after the change."""
    cli(*world.run("-w", "start"))
    world.seed = 1
    world.edges.add(("Amber_films", "Drama_films"))
    cli(*world.write().run("-w", "goal"))
    return in_service("start"), in_service("goal")


def command(world, workspace):
    return [sys.executable, "-m", "cinetaxa", *map(str, world.run("-w", workspace))]


def broken(fault, workspace, *command):
    arguments = [sys.executable, "-m", "tests.workspace.crashes", fault, Path(workspace).resolve(), *command]
    return subprocess.run(arguments, capture_output=True, text=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize(("fault", "code"), [("kill", -signal.SIGKILL), ("full", 0)])
def test_a_run_broken_at_any_write_leaves_a_whole_state(cli, world, refresh, fault, code):
    old, new = refresh
    done = broken(fault, "start", *world.run())
    assert done.returncode == code, done.stderr
    left = [f"start-{step}" for step in range(len(list(Path().glob("start-*"))))]
    states = list(map(in_service, left))
    assert states == [old] * states.count(old) + [new] * states.count(new)
    assert states.count(old) > 15 and states[-1] == new
    if fault == "kill":
        assert in_service("start.killed") == old
        left.insert(0, "start.killed")
    for workspace in left[::5]:
        assert cli(*world.run("-w", workspace)).code == 0
        assert in_service(workspace) == new


@pytest.mark.parametrize("name", ["update", "rollback"])
def test_an_update_or_a_rollback_killed_at_any_write_leaves_a_whole_state(cli, world, name):
    cli(*world.without("29").run("-w", "start"))
    first = in_service("start")
    world.add("29")
    shutil.copytree("start", "goal")
    cli("update", "-w", "goal")
    old, new = (first, in_service("goal"))[:: 1 if name == "update" else -1]
    start = Path("start" if name == "update" else "goal").resolve()
    broken("kill", start, name)
    left = [f"{start}-{step}" for step in range(len(list(Path().glob(f"{start.name}-*"))))]
    states = list(map(in_service, left))
    assert states == [old] * states.count(old) + [new] * states.count(new)
    assert states[0] == old != new == states[-1]


def test_writes_that_fail_midway_leave_the_old_state(world, refresh):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    done = subprocess.run(command(world, "start"), capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "error: start/" in done.stderr and ".partial" not in done.stderr
    assert in_service("start") == refresh[0]


def test_overlapping_runs_take_turns(world, refresh):
    with Workspace("start").store.locked():
        runs = [
            subprocess.Popen(command(world, "start"), stderr=subprocess.PIPE, text=True) for _ in range(2)
        ]
        assert all("Waiting" in run.stderr.readline() for run in runs)
        assert in_service("start") == refresh[0]
    assert [(run.communicate()[1], run.returncode)[1] for run in runs] == [0, 0]
    assert in_service("start") == refresh[1]
    assert list(Workspace("start").history()["outcome"]) == ["promoted", "promoted"]
