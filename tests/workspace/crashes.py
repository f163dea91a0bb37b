"""Breaks a command at each change that it makes to the workspace.

Usage: crashes.py (kill | full) WORKSPACE COMMAND... What each break leaves is put in WORKSPACE-<n>, and last
what a whole run leaves. It is a process of its own, since an audit hook cannot be removed.
"""

import errno
import itertools
import os
import shutil
import signal
import sys
from functools import partial

from cinetaxa import curation
from cinetaxa.cli.main import main
from tests.workspace.memo import curate_once

watchers = {}


def changes(event, arguments):
    if event == "open":
        return arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[1] != "r+"
    if event in ("os.mkdir", "os.remove"):
        return os.path.lexists(arguments[0]) == (event == "os.remove")
    return event in ("os.rename", "os.rmdir")


def hook(event, arguments):
    if watchers and changes(event, arguments):
        workspace, watcher = watchers.popitem()  # so that it does not see its own changes
        try:
            if workspace in str(arguments[0]):
                watcher(event, str(arguments[0]))
        finally:
            watchers[workspace] = watcher


def watched(command, workspace, watcher):
    """Run the command, calling `watcher(event, path)` before each change."""
    watchers[workspace] = watcher
    try:
        return main([*command, "-w", workspace])
    finally:
        watchers.clear()


def kill(original, command):
    """A kill leaves the files as they are at that moment, so one run yields every case as a copy."""
    steps = itertools.count()
    workspace = shutil.copytree(original, f"{original}.running")

    def copy(*_):
        shutil.copytree(workspace, f"{original}-{next(steps)}")

    def die(event, path):
        if event == "os.rename" and path.endswith("state.json"):
            os.kill(os.getpid(), signal.SIGKILL)

    assert watched(command, workspace, copy) == 0
    copy()
    watched(command, shutil.copytree(original, f"{original}.killed"), die)


def full(original, command):
    """From some change on, nothing can be created."""

    def refuse(room, event, path):
        if next(room) <= 0 and event not in ("os.remove", "os.rmdir"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    for step in itertools.count():  # every third change, since each case is a run of its own
        workspace = shutil.copytree(original, f"{original}-{step}")
        code = watched(command, workspace, partial(refuse, itertools.count(3 * step, -1)))
        if code == 0:
            return
        assert code == 2


if __name__ == "__main__":
    curation.curate = curate_once
    sys.addaudithook(hook)
    {"kill": kill, "full": full}[sys.argv[1]](sys.argv[2], sys.argv[3:])
