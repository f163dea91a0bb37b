"""The contact address that public endpoints ask of their callers."""

import ipaddress
import os
import re
from collections.abc import Iterable

from cinetaxa.errors import InputError
from cinetaxa.sparql.credentials import server_address
from cinetaxa.sparql.locations import is_endpoint, without_secrets


def is_public(url: str) -> bool:
    """Whether a URL's host is, by its spelling, outside this machine and its private network."""
    host = server_address(url)[1]
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))


def contact() -> str:
    """The user's mail or web address, fit for a User-Agent header; empty if none is set."""
    return re.sub(r"[^ -~]|[()]", "", os.environ.get("CINETAXA_CONTACT", "")).strip()


def require_contact(locations: Iterable[str]) -> None:
    """Raise if one of the locations is a public endpoint and no contact is set."""
    for url in filter(is_endpoint, locations):
        if is_public(url) and not contact():
            raise InputError(
                f"{without_secrets(url)} refuses callers who give no contact, so nothing was sent. "
                "Set CINETAXA_CONTACT to your mail or web address, "
                "as in `export CINETAXA_CONTACT=me@example.org`."
            )
