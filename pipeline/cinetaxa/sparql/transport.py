"""Sending a query over HTTP: logins, redirects, and the limits on a reply's time and size."""

import html
import io
import logging
import re
import time
from typing import Any
from urllib.parse import urljoin

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests_cache import CachedSession

from cinetaxa import __version__
from cinetaxa.sparql.access import Access
from cinetaxa.sparql.contact import contact, is_public
from cinetaxa.sparql.credentials import Login, login_for, secret_texts, server_address
from cinetaxa.sparql.faults import Fault, FaultKind, check_status
from cinetaxa.sparql.locations import default_graphs, without_login, without_secrets
from cinetaxa.sparql.protocol import QueryForm, query_form
from cinetaxa.text import one_line

log = logging.getLogger(__name__)

CONNECT_TIMEOUT = 4
POLITE_INTERVAL = 0.25
"""Least seconds between an answer from a public host and the next request."""
MAX_ANSWER_BYTES = 256 << 20
MAX_REDIRECTS = 5


class LimitedAdapter(HTTPAdapter):
    """A transport adapter that spaces out requests, and reads each reply within a time and a size limit.

    A session's own timeout applies to each read, so a trickling or endless reply would never meet it.
    """

    def __init__(self, access: Access, interval: float):
        super().__init__()
        self.requests = self.received = 0
        self.reached = False
        """Whether the server has ever replied."""
        self._access, self._interval = access, interval
        self._finished = float("-inf")

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        if (early := self._finished + self._interval - time.monotonic()) > 0:
            self._access.sleep(early)
        self.requests += 1
        deadline = time.monotonic() + options["timeout"][1]
        try:
            with super().send(request, *args, **options) as reply:
                self.reached = True
                body = b"" if reply.is_redirect else _read_body(reply, deadline)
        finally:
            self._finished = time.monotonic()
        self.received += len(body)
        reply.raw = urllib3.HTTPResponse(io.BytesIO(body), status=reply.status_code, preload_content=False)
        return reply


def _read_body(reply: requests.Response, deadline: float) -> bytes:
    body = bytearray()
    while chunk := reply.raw.read1(1 << 16, decode_content=True):
        body += chunk
        if time.monotonic() > deadline:
            raise requests.ReadTimeout
        if len(body) > MAX_ANSWER_BYTES:
            raise Fault(FaultKind.TOO_HEAVY, f"the answer is longer than {MAX_ANSWER_BYTES >> 20} MiB")
    return bytes(body)


def _anonymous(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """No login. Without this, requests would take one from ~/.netrc, which the cache cannot tell apart."""
    return request


class Transport:
    """Sends queries to one endpoint as form-encoded POSTs, one at a time, through a cached session."""

    def __init__(self, url: str, access: Access, default_graph: str | None, session: CachedSession):
        self.public = is_public(url)
        self.adapter = LimitedAdapter(access, POLITE_INTERVAL if self.public else 0)
        self._url = self._target = without_login(url)
        self._default_graph = None if default_graphs(url, None) else default_graph
        self._login = login_for(url)
        self._secrets = secret_texts(url, self._login)
        self._contact = contact()
        about = "; ".join(filter(None, [self._contact, "SPARQL client for film taxonomies"]))
        self._user_agent = f"cinetaxa/{__version__} ({about})"
        self._session = session
        for scheme in "http://", "https://":
            session.mount(scheme, self.adapter)

    def send(self, text: str, timeout: float, fresh: bool) -> requests.Response:
        """Post a query, and return the reply after any redirects. `fresh` bypasses the cache and proxies."""
        if self.public and not self._contact and not self.adapter.requests:
            log.warning(
                "Public endpoints may refuse unknown callers. Set CINETAXA_CONTACT to a mail or web address."
            )
        form = query_form(self._url, text, default_graph=self._default_graph, user_agent=self._user_agent)
        url, self._target = self._target, self._url  # a redirect is remembered only while it leads to answers
        for _ in range(MAX_REDIRECTS + 1):
            login = self._login if self._login and self._login.covers(url) else None
            reply = self._post(url, form, login, timeout, fresh=fresh)
            challenge = reply.headers.get("WWW-Authenticate", "")
            if reply.is_redirect:
                url = self._follow(url, reply.headers["Location"])
            elif not (reply.status_code == 401 and login and login.answer_challenge(challenge)):
                if reply.status_code == 200 and "html" not in reply.headers.get("Content-Type", "").lower():
                    self._target = url
                return reply
        raise Fault(FaultKind.PERMANENT, f"more than {MAX_REDIRECTS} redirects")

    def check(self, reply: requests.Response) -> None:
        """Raise the Fault that a reply's status and headers show, with secrets masked in its message."""
        check_status(reply.status_code, reply.headers, self._printable(reply.content), public=self.public)

    def _follow(self, url: str, location: str) -> str:
        try:
            target = without_login(urljoin(url, location))
            downgrade = (server_address(url)[0], server_address(target)[0]) == ("https", "http")
        except ValueError:
            raise Fault(FaultKind.PERMANENT, "it redirects to something that is not a web address") from None
        if downgrade or (self.public and not is_public(target)):
            where = self._printable(without_secrets(target).encode())
            raise Fault(FaultKind.PERMANENT, f"it redirects to {where}, which is not https or not public")
        return target

    def _post(
        self, url: str, form: QueryForm, login: Login | None, timeout: float, *, fresh: bool
    ) -> requests.Response:
        try:
            reply = self._session.post(
                url,
                form.body,
                headers=form.headers,
                auth=login or _anonymous,
                timeout=(min(CONNECT_TIMEOUT, timeout), timeout),
                allow_redirects=False,  # requests would repeat the POST as a GET, without the query
                force_refresh=fresh,
            )
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError):
            raise Fault(FaultKind.TIMED_OUT, f"no whole answer within {timeout:.3g} s") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise self._connection_fault(error) from None
        # The session looks for cookies in the stream that the adapter replaced.
        self._session.cookies.update(reply.cookies)
        return reply

    def _connection_fault(self, error: Exception) -> Fault:
        # Only the innermost error is shown: the outer ones quote the URL with its parameters.
        chain: list[BaseException] = [error]
        while inner := chain[-1].__cause__ or chain[-1].__context__:
            chain.append(inner)
        why = getattr(chain[-1], "strerror", None) or type(chain[-1]).__name__
        if isinstance(error, requests.exceptions.SSLError) and not self.adapter.reached:
            return Fault(FaultKind.PERMANENT, f"no secure connection: {why}")
        if isinstance(error, ValueError):
            return Fault(FaultKind.PERMANENT, f"its address or a redirect cannot be followed ({why})")
        if any(isinstance(link, urllib3.exceptions.ConnectTimeoutError) for link in chain):
            return Fault(FaultKind.UNREACHABLE, f"cannot connect ({why})")
        return Fault(FaultKind.UNCLEAR, f"the connection broke ({why})")

    def _printable(self, body: bytes) -> str:
        text = html.unescape(body[:20_000].decode(errors="replace"))
        for secret in self._secrets:
            text = text.replace(secret, "***")
        if text.lstrip().startswith("<"):
            text = re.sub(r"<[^<>]*>", " ", text)
        return " ".join(one_line(text[:4000]).split())
