"""Debian's Virtuoso on loopback, with a row cap of 100. Import the `virtuoso` fixture to use it."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

ROW_CAP = 100
SORT_LIMIT = 200

_SETTINGS = """\
[Database]
DatabaseFile = v.db
ErrorLogFile = v.log
LockFile = v.lck
TransactionFile = v.trx
xa_persistent_file = v.pxa
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
DirsAllowed = ., {folder}
NumberOfBuffers = {buffers}
MaxSortedTopRows = {sort_limit}
[HTTPServer]
ServerPort = 127.0.0.1:{http_port}
ServerThreads = 4
[SPARQL]
ResultSetMaxRows = {row_cap}
MaxQueryExecutionTime = {time_limit}
"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Virtuoso:
    def __init__(self, folder, sql_port, http_port):
        self.folder, self.sql_port = folder, sql_port
        self.url = f"http://127.0.0.1:{http_port}/sparql"
        self._loads = 0

    def load(self, *files):
        """Load files into a graph of their own. Returns a URL at which that graph is the default."""
        self._loads += 1
        graph, inbox = f"urn:graph:{self._loads}", self.folder / f"inbox-{self._loads}"
        inbox.mkdir()
        for file in files:
            shutil.copyfile(file, inbox / Path(file).name)
        script = (
            f"ld_dir('{inbox}', '*', '{graph}'); rdf_loader_run(); "
            f"select 'loaded ' || cast(count(*) as varchar) from DB.DBA.load_list "
            f"where ll_graph = '{graph}' and ll_state = 2 and ll_error is null;"
        )
        # dba is the stock login of the database that was just created. The client exits 0 even on errors.
        command = ["isql-vt", f"127.0.0.1:{self.sql_port}", "dba", "dba", f"exec={script}"]
        said = subprocess.run(command, capture_output=True, text=True, check=True)
        assert f"loaded {len(files)}" in said.stdout, said.stdout + said.stderr
        return f"{self.url}?default-graph-uri={graph}"


@contextmanager
def running(folder, row_cap=ROW_CAP, sort_limit=SORT_LIMIT, time_limit=60, buffers=10_000):
    sql_port, http_port = free_ports(2)
    (folder / "virtuoso.ini").write_text(_SETTINGS.format(**locals()))
    log = folder / "output.txt"
    with log.open("w") as output:
        command = ["virtuoso-t", "+configfile", "virtuoso.ini", "+foreground"]
        server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 180
        while f"Server online at 127.0.0.1:{sql_port}" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield Virtuoso(folder, sql_port, http_port)
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="session")
def virtuoso(tmp_path_factory):
    if not (shutil.which("virtuoso-t") and shutil.which("isql-vt")):
        reason = "Virtuoso is missing: apt-get install virtuoso-opensource-7-bin"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    with running(tmp_path_factory.mktemp("virtuoso")) as server:
        yield server
