"""Source locations: endpoint URLs, RDF files and folders of them."""

import logging
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from cinetaxa import rdf
from cinetaxa.errors import InputError
from cinetaxa.rdf import READABLE_EXTENSIONS, input_syntax

log = logging.getLogger(__name__)


def is_endpoint(location: str | Path) -> bool:
    """Whether a location is the URL of an endpoint."""
    return str(location).lower().startswith(("http://", "https://"))


def without_login(url: str) -> str:
    """The URL without its user and password. It keeps its parameters, which may be secret."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()


def default_graphs(url: str, default_graph: str | None) -> list[str]:
    """The default graphs of an endpoint's queries: those that its URL names, or else `default_graph`."""
    return parse_qs(urlsplit(url).query).get("default-graph-uri") or (
        [default_graph] if default_graph else []
    )


def without_secrets(location: str | Path) -> str:
    """The location in a form that is safe to print and store: a URL loses its login and parameters."""
    text = str(location)
    if "://" not in text:
        return text
    scheme, _, rest = text.partition("://")
    # A password may hold a raw / ? or #, so the last @ ends the login unless a valid host comes first.
    place = re.match(r"(?:[^/?#]*@)?((?:\[[^]@]*\]|[^/?#:@]*)(?::\d+)?(?:/[^?#@]*)?)(?:[?#]|$)", rest)
    return f"{scheme}://{place[1] if place else re.split('[?#]', rest.rpartition('@')[2])[0]}"


def visible_entries(folder: Path) -> list[Path]:
    """The sorted files and subfolders of a folder, without hidden ones."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def note_unread(folder: Path, entries: list[Path], reason: str) -> None:
    """Log the entries of a folder that are passed over, if there are any."""
    if entries:
        more = f" and {len(entries) - 5} more" if len(entries) > 5 else ""
        log.info(f"{folder}: {reason}, so not read: {', '.join(path.name for path in entries[:5])}{more}")


def rdf_files(location: str | Path) -> list[Path]:
    """The RDF files at a location: the file itself, those directly in a folder, or none for a URL."""
    if is_endpoint(location):
        return []
    path = Path(location).expanduser()
    if not str(location) or not path.exists():
        raise InputError(
            f"{without_secrets(location)}: no such file or folder. "
            "A source is an RDF file, a folder of them, or a URL that starts with http:// or https://."
        )
    if path.is_dir():
        files = [file for file in visible_entries(path) if input_syntax(file) and not file.is_dir()]
        if not files:
            raise InputError(f"{path} holds no RDF file ({READABLE_EXTENSIONS}).")
        return files
    if not input_syntax(path) or not path.is_file():
        remedy = (
            "It holds N-Triples: end its name in .nt or .nt.gz, or cut it down with `cinetaxa slice`."
            if rdf.is_sliceable(path)
            else "If it holds RDF, unpack or rename it."
        )
        raise InputError(f"{path} is not an RDF file by its name ({READABLE_EXTENSIONS}). {remedy}")
    return [path]
