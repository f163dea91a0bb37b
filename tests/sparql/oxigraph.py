"""The Oxigraph server on loopback. Its program comes with the `oxigraph` package."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

import pytest

from tests.sparql.virtuoso import free_ports

PROGRAM = shutil.which(
    "oxigraph", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
)


@contextmanager
def serving(folder, files, time_limit=60):
    """Load files into a new store in `folder`, and yield its URL. `time_limit` is in seconds."""
    load = [PROGRAM, "load", "--location", folder, "--file", *files]
    subprocess.run(load, check=True, capture_output=True)
    (port,) = free_ports(1)
    options = ["--location", folder, "--bind", f"127.0.0.1:{port}", "--timeout-s", str(time_limit)]
    server = subprocess.Popen([PROGRAM, "serve-read-only", *options], stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 60
        while not _listens(port):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/query"
    finally:
        server.kill()
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def oxigraph(tmp_path):
    """Like the `virtuoso` fixture: `load(*files)` returns the URL of an endpoint that holds them."""
    if not PROGRAM:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("pip install oxigraph")
    with ExitStack() as stack:
        yield SimpleNamespace(load=lambda *files: stack.enter_context(serving(mkdtemp(dir=tmp_path), files)))
