"""Logins for endpoints: where they come from, which server may get them, and how they are told apart."""

import hashlib
import json
import os
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from requests import PreparedRequest, Request
from requests.auth import AuthBase, HTTPDigestAuth

from cinetaxa.errors import InputError
from cinetaxa.sparql.locations import default_graphs, is_endpoint, without_secrets
from cinetaxa.storage import digest

_PREFIX = "CINETAXA_SPARQL_"
ServerAddress = tuple[str, str, int]


def server_address(url: str) -> ServerAddress:
    """The scheme, host and port of a URL. Raises ValueError if it is not a web address."""
    parts = urlsplit(url)
    if not is_endpoint(url) or not parts.hostname or "\\" in parts.netloc:
        raise ValueError("not a web address")
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


@dataclass(repr=False)
class Login(AuthBase):
    """Credentials for one server, sent as HTTP Basic, Digest or a bearer token."""

    server: ServerAddress
    user: str = ""
    password: str = ""
    token: str = ""
    _digest: HTTPDigestAuth | None = field(default=None, init=False)

    def covers(self, url: str) -> bool:
        """Whether a request to `url` may carry this login: the same server, or its move to https."""
        scheme, host, port = self.server
        return server_address(url) == self.server or (
            (scheme, port) == ("http", 80) and server_address(url) == ("https", host, 443)
        )

    def answer_challenge(self, challenge: str) -> bool:
        """Switch to Digest if a 401 asks for it, as Virtuoso's does. Returns whether to ask again."""
        if self._digest or self.token or not challenge.lower().startswith("digest"):
            return False
        self._digest = HTTPDigestAuth(self.user, self.password)
        return True

    @property
    def basic(self) -> str:
        return b64encode(f"{self.user}:{self.password}".encode(errors="surrogateescape")).decode()

    def __call__(self, request: PreparedRequest) -> PreparedRequest:
        if self._digest:
            return self._digest(request)
        request.headers["Authorization"] = f"Bearer {self.token}" if self.token else f"Basic {self.basic}"
        return request


def login_for(url: str) -> Login | None:
    """The login typed into a URL, or else the environment's, if that is meant for this server."""
    parts = urlsplit(url)
    if parts.username or parts.password:
        return Login(server_address(url), unquote(parts.username or ""), unquote(parts.password or ""))
    user, password, token, home = (
        os.environ.get(_PREFIX + name, "") for name in ("USER", "PASSWORD", "TOKEN", "ENDPOINT")
    )
    if not (user or password or token):
        return None
    try:
        login = Login(server_address(home), user, password, token.strip())
    except ValueError:
        raise InputError(
            f"Set {_PREFIX}ENDPOINT to the URL of the endpoint that the other {_PREFIX}* variables are for. "
            f"Without it they could reach any server, such as {without_secrets(url)}."
        ) from None
    if not (login.token.isascii() and login.token.isprintable()):
        raise InputError(f"{_PREFIX}TOKEN holds a character that cannot be sent in a header.")
    return login if login.covers(url) else None


def check_url(url: str) -> None:
    """Raise InputError, without quoting a secret, if an endpoint's URL is not valid."""
    try:
        server_address(url)
        Request("POST", url).prepare()
    except ValueError:
        raise InputError(
            f"{without_secrets(url)} is not a valid URL. In a password, percent-encode / ? # and @."
        ) from None


def login_identity(url: str) -> str:
    """A text that tells the logins for an endpoint apart and is safe to store; empty if there is no login.

    A user keeps the same identity with a new password, whether the URL or the environment names them.
    A token, or a URL parameter other than a graph's name, is an identity by itself.
    """
    check_url(url)
    login = login_for(url)
    who = login and (["token", login.token] if login.token else ["user", login.user or login.password])
    parameters = _parameters(url, graphs=False)
    if not (who or parameters):
        return ""
    return _slow_hash(json.dumps([who, parameters]), salt=f"cinetaxa login {server_address(url)}")


def endpoint_identity(url: str, default_graph: str | None = None) -> str:
    """A hash, safe to store, of all that an endpoint's answers depend on: its address, graphs and login."""
    login = login_identity(url)
    place = [server_address(url), urlsplit(url).path]
    return digest([place, _parameters(url, graphs=True), default_graphs(url, default_graph), login])[:16]


@cache
def _slow_hash(secret: str, salt: str) -> str:
    """A salted scrypt hash, as for stored passwords, so that guesses cannot be tried in bulk."""
    return hashlib.scrypt(secret.encode(), salt=salt.encode(), n=1 << 14, r=8, p=1, dklen=16).hex()


def _parameters(url: str, *, graphs: bool) -> list[tuple[str, str]]:
    """A URL's parameters that name graphs, or else all the others, any of which may be a key."""
    pairs = parse_qsl(urlsplit(url).query, keep_blank_values=True, errors="surrogateescape")
    return sorted(pair for pair in pairs if pair[0].endswith("graph-uri") == graphs)


def secret_texts(url: str, login: Login | None) -> list[str]:
    """The secrets to mask in a server's messages before they are shown, longest first."""
    # Not short values, as in debug=on, which would mask half a text.
    found = [value for _, value in _parameters(url, graphs=False) if len(value) > 3]
    if login:
        found += [login.token] if login.token else [login.password or login.user, login.basic]
    return sorted(
        {form for text in found if text for form in (text, quote(text, safe="", errors="surrogateescape"))},
        key=len,
        reverse=True,
    )
