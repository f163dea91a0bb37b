import hashlib
import ssl
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import trustme

from cinetaxa.datasets import EDITIONS, load_dataset
from cinetaxa.datasets.locating import download
from cinetaxa.errors import SourceError


@contextmanager
def serving(folder, tls=None):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A folder served on loopback in GroupLens's place. Yields it with the MD5 of its zips."""
    served = tmp_path / "served"
    served.mkdir()
    with zipfile.ZipFile(served / "ml-1m.zip", "w") as archive:
        archive.writestr("films/movies.csv", "movieId,title\n1,Toy Story (1995)\n")
    content = (served / "ml-1m.zip").read_bytes()
    (served / "ml-latest-small.zip").write_bytes(content)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv(download.MIRROR_VARIABLE, raising=False)
    monkeypatch.chdir(tmp_path)
    with serving(served) as address:
        monkeypatch.setattr(download, "HOST", address)
        yield served, hashlib.md5(content).hexdigest()


def test_a_lapsed_certificate_is_named_and_a_mirror_serves_instead(host, tmp_path, monkeypatch):
    served, md5 = host
    monkeypatch.setitem(EDITIONS, "ml-1m", replace(EDITIONS["ml-1m"], md5=md5))
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    lapsed, valid = (ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) for _ in range(2))
    dates = {"not_before": datetime(2020, 1, 1), "not_after": datetime(2021, 1, 1)}
    authority.issue_cert("127.0.0.1", **dates).configure_cert(lapsed)
    authority.issue_cert("127.0.0.1").configure_cert(valid)
    with serving(served, lapsed) as original, serving(served, valid) as mirror:
        monkeypatch.setattr(download, "HOST", original)
        with pytest.raises(SourceError, match=r"certificate.*browser.*CINETAXA_MOVIELENS_MIRROR"):
            load_dataset("ml-1m", downloads=tmp_path / "d")
        monkeypatch.setenv("CINETAXA_MOVIELENS_MIRROR", mirror + "/")
        assert len(load_dataset("ml-1m", downloads=tmp_path / "d").items) == 1


def test_a_mirror_is_held_to_the_checksum_and_its_password_is_not_shown(host, tmp_path, monkeypatch):
    monkeypatch.setenv("CINETAXA_MOVIELENS_MIRROR", download.HOST.replace("//", "//ann:secret@"))
    with pytest.raises(SourceError, match="checksum failed") as failure:
        load_dataset("ml-1m", downloads=tmp_path / "d")
    assert "secret" not in str(failure.value)


def test_a_pinned_edition_is_fetched_once(host, tmp_path, monkeypatch):
    served, md5 = host
    monkeypatch.setitem(EDITIONS, "ml-1m", replace(EDITIONS["ml-1m"], md5=md5))
    assert len(load_dataset("ml-1m", downloads=tmp_path / "d").items) == 1
    (served / "ml-1m.zip").unlink()
    assert len(load_dataset("ml-1m", downloads=tmp_path / "d", offline=True).items) == 1


@pytest.mark.parametrize("layout", ["MD5 (ml-latest-small.zip) = {}\n", "{}  ml-latest-small.zip\n"])
def test_a_changing_edition_uses_the_published_checksum(host, tmp_path, layout):
    served, md5 = host
    (served / "ml-latest-small.zip.md5").write_text(layout.format(md5))
    assert load_dataset("ml-latest-small", downloads=tmp_path / "d").edition == "ml-latest-small"


@pytest.mark.parametrize(
    ("name", "cause"), [("ml-1m", "checksum failed"), ("ml-20m", "status 404"), ("ml-latest-small", "404")]
)
def test_a_failure_keeps_nothing_and_points_to_a_local_zip(host, tmp_path, name, cause):
    with pytest.raises(SourceError, match=rf"{cause}.*cinetaxa run \./{name}\.zip"):
        load_dataset(name, downloads=tmp_path / "d")
    assert not list(tmp_path.glob("d/*"))


def test_offline_does_not_download(host, tmp_path):
    with pytest.raises(SourceError, match=r"--offline.*local zip"):
        load_dataset("ml-1m", downloads=tmp_path / "d", offline=True)
