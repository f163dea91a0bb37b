"""What a location names: an endpoint, an RDF file or a folder of them."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from cinetaxa.errors import InputError

SYNTAXES = {".nt": "nt", ".ttl": "ttl", ".rdf": "rdf", ".owl": "rdf", ".xml": "rdf", ".jsonld": "jsonld"}
COMPRESSIONS = (".gz", ".bz2", ".bzip2")
_ACCEPTED = f"{', '.join(SYNTAXES)}, plain, .gz or .bz2"


def is_endpoint(location: str | Path) -> bool:
    """Whether a location is the URL of an endpoint."""
    return str(location).lower().startswith(("http://", "https://"))


def without_login(url: str) -> str:
    """A URL as it is asked: with its parameters, but no user and password."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()


def without_secrets(location: str | Path) -> str:
    """A location as it may be printed and recorded: a URL loses its login and its parameters."""
    text = str(location)
    if "://" not in text:
        return text
    scheme, _, rest = text.partition("://")
    # A password may hold a raw / ? or #, so the last @ ends the login unless a valid host comes first.
    place = re.match(r"(?:[^/?#]*@)?((?:\[[^]@]*\]|[^/?#:@]*)(?::\d+)?(?:/[^?#@]*)?)(?:[?#]|$)", rest)
    return f"{scheme}://{place[1] if place else re.split('[?#]', rest.rpartition('@')[2])[0]}"


def syntax(path: Path) -> str | None:
    """The usual extension of a file's RDF syntax, judged by its name."""
    name = Path(path.name.lower())
    return SYNTAXES.get(name.with_suffix("").suffix if name.suffix in COMPRESSIONS else name.suffix)


def entries(folder: Path) -> list[Path]:
    """What a folder holds, sorted, without hidden files."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def rdf_files(location: str | Path) -> list[Path]:
    """The file itself, or the RDF files directly in a folder. An endpoint has none."""
    if is_endpoint(location):
        return []
    path = Path(location).expanduser()
    if not str(location) or not path.exists():
        raise InputError(
            f"{without_secrets(location)}: no such file or folder. "
            "A source is an RDF file, a folder of them, or a URL that starts with http:// or https://."
        )
    if path.is_dir():
        files = [file for file in entries(path) if syntax(file) and not file.is_dir()]
        if not files:
            raise InputError(f"{path} holds no RDF file ({_ACCEPTED}).")
        return files
    if not syntax(path) or not path.is_file():
        raise InputError(
            f"{path} is not an RDF file by its name ({_ACCEPTED}). "
            "If it is a dump, cut it down with `cinetaxa slice` first."
        )
    return [path]
