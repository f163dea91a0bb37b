"""A login, and the one server that may see it."""

import os
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from requests import PreparedRequest
from requests.auth import AuthBase, HTTPDigestAuth

from cinetaxa.errors import InputError
from cinetaxa.sparql.locations import is_endpoint, without_secrets

_PREFIX = "CINETAXA_SPARQL_"
Origin = tuple[str, str, int]


def origin(url: str) -> Origin:
    """Scheme, host and port. Raises ValueError if the URL has none."""
    parts = urlsplit(url)
    if not is_endpoint(url) or not parts.hostname or "\\" in parts.netloc:
        raise ValueError("not a web address")
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


@dataclass(repr=False)
class Login(AuthBase):
    """HTTP Basic, Digest or a bearer token."""

    server: Origin
    user: str = ""
    password: str = ""
    token: str = ""
    _digest: HTTPDigestAuth | None = field(default=None, init=False)

    def covers(self, url: str) -> bool:
        """Whether a request to `url` may carry this login: the same server, or its move to https."""
        scheme, host, port = self.server
        return origin(url) == self.server or (
            (scheme, port) == ("http", 80) and origin(url) == ("https", host, 443)
        )

    def meet(self, challenge: str) -> bool:
        """Turn to Digest if a 401 asks for it, as Virtuoso's does. Returns whether to ask again."""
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
        return Login(origin(url), unquote(parts.username or ""), unquote(parts.password or ""))
    user, password, token, home = (
        os.environ.get(_PREFIX + name, "") for name in ("USER", "PASSWORD", "TOKEN", "ENDPOINT")
    )
    if not (user or password or token):
        return None
    try:
        login = Login(origin(home), user, password, token.strip())
    except ValueError:
        raise InputError(
            f"Set {_PREFIX}ENDPOINT to the URL of the endpoint that the other {_PREFIX}* variables are for. "
            f"Without it they could reach any server, such as {without_secrets(url)}."
        ) from None
    if not (login.token.isascii() and login.token.isprintable()):
        raise InputError(f"{_PREFIX}TOKEN holds a character that cannot be sent in a header.")
    return login if login.covers(url) else None


def secrets(url: str, login: Login | None) -> list[str]:
    """What must be blanked out of a server's words before they are shown, longest first."""
    found = [value for name, value in parse_qsl(urlsplit(url).query) if not name.endswith("graph-uri")]
    found = [value for value in found if len(value) > 3]  # such as debug=on, which would blank half a text
    if login:
        found += [login.token] if login.token else [login.password or login.user, login.basic]
    return sorted(
        {form for text in found if text for form in (text, quote(text, safe=""))}, key=len, reverse=True
    )
