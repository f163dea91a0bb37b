"""Checksummed downloads of MovieLens editions."""

import logging
import os
import re
from pathlib import Path

import pooch
import requests

from cinetaxa import progress
from cinetaxa.datasets.editions import Edition
from cinetaxa.errors import InputError, SourceError

log = logging.getLogger(__name__)

HOST = "https://files.grouplens.org/datasets/movielens"
MIRROR_VARIABLE = "CINETAXA_MOVIELENS_MIRROR"
_PAGE = "https://grouplens.org/datasets/movielens/"
_TIMEOUT = 30


def _published_md5(url: str) -> str:
    answer = requests.get(f"{url}.md5", timeout=_TIMEOUT)
    answer.raise_for_status()
    found = re.search(r"\b[0-9a-f]{32}\b", answer.text.lower())
    if not found:
        raise ValueError("its .md5 file holds no checksum")
    return found[0]


def download(edition: Edition, path: Path) -> None:
    """Fetch an edition's zip from GroupLens or a mirror. `path` appears once it has passed its checksum."""
    url = f"{os.environ.get(MIRROR_VARIABLE, '').strip().rstrip('/') or HOST}/{edition.name}.zip"
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"{MIRROR_VARIABLE} must be the http or https address of a folder with the zips.")
    shown = re.sub(r"//[^/]*@", "//", url)  # a mirror's address may hold a password
    log.info("Downloading %s. %s.", shown, edition.licence)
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
            f"Could not download {shown}: {_cause(error)}. Get the zip in a browser from {_PAGE} and give "
            f"its path in place of the name, as in `cinetaxa run ./{edition.name}.zip`. "
            f"Or set {MIRROR_VARIABLE} to the address of a mirror."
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
