"""The paths and URLs that users name, and the form in which a workspace records them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from cinetaxa import sparql

WITHHELD = "withheld-by-cinetaxa"
"""Stands for the value of a URL's parameter, which may be a key, wherever the URL is stored."""

SourceLocations = str | PathLike[str] | Sequence[str | PathLike[str]] | None
"""One or several endpoint URLs, RDF files or folders."""


def as_locations(locations: SourceLocations) -> list[str]:
    """One location or several, as a list of text."""
    return [str(locations)] if isinstance(locations, str | PathLike) else list(map(str, locations or ()))


def absolute(location: str | Path) -> str:
    """A file or folder's absolute path. A URL or an edition's name stays as it is."""
    path = Path(location).expanduser()
    return str(path.absolute()) if not sparql.is_endpoint(location) and path.exists() else str(location)


def storable(location: str) -> str:
    """A location without secrets. A URL loses its login, and all parameter values but its graphs."""
    if not sparql.is_endpoint(location):
        return absolute(location)
    pairs = parse_qsl(urlsplit(location).query, keep_blank_values=True)
    query = urlencode([(key, value if key.endswith("graph-uri") else WITHHELD) for key, value in pairs])
    return sparql.without_secrets(location) + (query and f"?{query}")
