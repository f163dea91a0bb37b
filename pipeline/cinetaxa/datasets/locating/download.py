"""Checksummed downloads of MovieLens editions."""

import logging
import re
from pathlib import Path

import pooch
import requests

from cinetaxa import progress
from cinetaxa.datasets.editions import Edition
from cinetaxa.errors import SourceError

log = logging.getLogger(__name__)

HOST = "https://files.grouplens.org/datasets/movielens"
_TIMEOUT = 30


def _published_md5(url: str) -> str:
    answer = requests.get(f"{url}.md5", timeout=_TIMEOUT)
    answer.raise_for_status()
    found = re.search(r"\b[0-9a-f]{32}\b", answer.text.lower())
    if not found:
        raise ValueError("its .md5 file holds no checksum")
    return found[0]


def download(edition: Edition, path: Path) -> None:
    """Fetch an edition's zip. `path` appears only once the whole file has passed its checksum."""
    url = f"{HOST}/{edition.name}.zip"
    log.info("Downloading %s. %s.", url, edition.licence)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with progress.task(f"Downloading {edition.name}"):
            pooch.retrieve(
                url,
                f"md5:{edition.md5 or _published_md5(url)}",
                fname=path.name,
                path=path.parent,
                downloader=pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=1 << 20),
            )
    except (requests.RequestException, ValueError) as error:
        raise SourceError(
            f"Could not download {url}: {_cause(error)}. Get the zip another way and give its path "
            f"in place of the name, as in `cinetaxa run ./{edition.name}.zip`."
        ) from None


def _cause(error: Exception) -> str:
    match error:
        case requests.exceptions.SSLError():
            return "the host's certificate could not be verified"
        case requests.Timeout():
            return f"no answer in {_TIMEOUT} seconds"
        case requests.ConnectionError():
            return "the host could not be reached"
        case requests.HTTPError(response=requests.Response(status_code=status)):
            return f"the host answered with status {status}"
        case requests.RequestException():
            return "the transfer broke off"
    return f"the checksum failed ({str(error).split('. ')[0]})"
