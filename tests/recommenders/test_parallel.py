import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from cinetaxa import parallel
from cinetaxa.errors import InputError, SourceError
from cinetaxa.parallel import cluster, map_blocks, spans
from cinetaxa.recommenders import fit, histories, similarity, taxonomy_knn
from tests.recommenders.corpora import random_corpus


def scaled(factor, block):
    if block < 0:
        raise InputError(f"bad block {block}")
    return factor * block


def nested(factor, block):
    return sum(map_blocks(scaled, factor, range(block)))


def process_id(_shared, _block):
    return os.getpid()


def test_spans_cover_the_range():
    assert spans(5, 2) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    assert spans(0, 2) == []


@pytest.mark.parametrize("count", [0, 1, 50])
def test_results_come_in_order(count, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert list(map_blocks(nested, 2, range(count))) == [block * (block - 1) for block in range(count)]


def test_blocks_are_taken_only_a_little_ahead(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    blocks = iter(range(1000))
    next(map_blocks(scaled, 1, blocks))
    assert next(blocks) < 10


def test_a_blocks_error_reaches_the_caller():
    with pytest.raises(InputError, match="bad block -1"):
        list(map_blocks(scaled, 1, [1, -1, 2]))


@contextmanager
def loopback_cluster(workers, folder, *options, code=None):
    """A scheduler, and workers in processes of their own that nothing restarts."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        processes=True,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as local:
        address = local.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", str(folder)]
        command += ["--dashboard-address", "127.0.0.1:0", *options]
        root = Path(__file__).parents[2]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(root), str(code or root / "pipeline")])
        }
        started = [
            subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) for _ in range(workers)
        ]
        try:
            if workers:
                with distributed.Client(address, set_as_default=False) as client:
                    client.wait_for_workers(workers, timeout=120)
            yield address, started
        finally:
            for worker in started:
                worker.kill()
                worker.wait()


def test_a_cluster_gives_the_same_bits_though_a_worker_is_killed_midway(tmp_path, monkeypatch):
    for module, name in (similarity, "TILE"), (taxonomy_knn, "TILE"), (histories, "BLOCK_ROWS"):
        monkeypatch.setattr(module, name, 8)
    corpus = random_corpus(users=80)
    expected = fit("taxonomy-knn", corpus, neighbours=9).recommend()

    with loopback_cluster(2, tmp_path) as (address, workers), cluster(address):
        assert set(map_blocks(process_id, None, range(60))) == {worker.pid for worker in workers}
        with pytest.raises(InputError, match="bad block -1"):
            list(map_blocks(scaled, 1, [1, -1]))

        def interrupted(*arguments):
            for number, result in enumerate(map_blocks(*arguments)):
                if number == 10:
                    workers[0].kill()
                yield result

        monkeypatch.setattr(similarity, "map_blocks", interrupted)
        found = fit("taxonomy-knn", corpus, neighbours=9).recommend()
        assert (workers[0].wait(10), workers[1].poll()) == (-signal.SIGKILL, None)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_cluster_without_workers_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "WORKER_SECONDS", 0.1)
    with (
        loopback_cluster(0, tmp_path) as (address, _),
        cluster(address),
        pytest.raises(SourceError, match="no worker"),
    ):
        list(map_blocks(scaled, 1, range(3)))


def test_a_cluster_whose_workers_are_all_paused_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "WORKER_SECONDS", 0.2)
    with (
        loopback_cluster(1, tmp_path, "--memory-limit", "10MB") as (address, _),
        cluster(address),
        pytest.raises(SourceError, match="paused for lack of memory"),
    ):
        list(map_blocks(scaled, 1, range(10_000)))


@pytest.mark.parametrize(
    "files",
    [{"__init__.py": "raise ImportError"}, {"__init__.py": "", "fingerprint.py": "code_digest = str"}],
    ids=["missing", "other code"],
)
def test_a_worker_without_this_code_is_refused(tmp_path, files):
    (tmp_path / "cinetaxa").mkdir()
    for name, text in files.items():
        (tmp_path / "cinetaxa" / name).write_text(text)
    with (
        loopback_cluster(1, tmp_path, code=tmp_path) as (address, _),
        pytest.raises(InputError, match=r"tcp://127.0.0.1:\d+ lacks cinetaxa or has another version"),
        cluster(address),
    ):
        pass


def test_an_address_where_nothing_listens_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(SourceError, match=address), cluster(address):
            pass


def test_a_malformed_address_is_bad_usage():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="tcp://HOST:PORT"), cluster("tcp://127.0.0.1:port"):
        pass
