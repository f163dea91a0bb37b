import hashlib
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from cinetaxa.datasets import EDITIONS, load_dataset
from cinetaxa.datasets.locating import download
from cinetaxa.errors import SourceError


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A folder served on loopback in GroupLens's place. Yields it with the MD5 of its zips."""
    served = tmp_path / "served"
    served.mkdir()
    with zipfile.ZipFile(served / "ml-1m.zip", "w") as archive:
        archive.writestr("films/movies.csv", "movieId,title\n1,Toy Story (1995)\n")
    content = (served / "ml-1m.zip").read_bytes()
    (served / "ml-latest-small.zip").write_bytes(content)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    yield served, hashlib.md5(content).hexdigest()
    server.shutdown()
    server.server_close()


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
