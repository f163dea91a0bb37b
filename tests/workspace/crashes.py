"""Runs a command once for each change that it makes to the workspace, and breaks it at that change.

Usage: crashes.py (kill | full) WORKSPACE COMMAND... Each broken run works on a copy, WORKSPACE-<n>.
Prints the exit codes. It is a process of its own, so that it can fork with the imports done.
"""

import errno
import importlib
import itertools
import os
import pkgutil
import shutil
import signal
import sys

from cinetaxa.cli.main import main


def changes(event, arguments):
    if event == "open":
        return arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[1] != "r+"
    if event in ("os.mkdir", "os.remove"):
        return os.path.lexists(arguments[0]) == (event == "os.remove")
    return event in ("os.rename", "os.rmdir")


def break_at(step, fault, workspace):
    steps = itertools.count()

    def hook(event, arguments):
        if changes(event, arguments) and workspace in str(arguments[0]) and next(steps) >= step:
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if event not in ("os.remove", "os.rmdir"):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(arguments[0]))

    sys.addaudithook(hook)


def forked(workspace, command, prepare):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    code = 99
    try:
        sys.stdout = sys.stderr
        prepare()
        code = main([*command, "-w", workspace])
    finally:
        os._exit(code)


if __name__ == "__main__":
    for package in ("datasets", "linking", "sparql", "taxonomy", "workspace"):
        for module in pkgutil.iter_modules(importlib.import_module(f"cinetaxa.{package}").__path__):
            importlib.import_module(f"cinetaxa.{package}.{module.name}")

    fault, original, *command = sys.argv[1:]
    for step in itertools.count():
        copy = shutil.copytree(original, f"{original}-{step}")
        code = forked(copy, command, lambda step=step, copy=copy: break_at(step, fault, copy))
        print(code, flush=True)
        if code == 0:
            break
