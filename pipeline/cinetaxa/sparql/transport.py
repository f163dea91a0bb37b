"""One query over HTTP: the request, its redirects and its time limit."""

import html
import ipaddress
import logging
import os
import re
import time
from importlib.metadata import metadata
from urllib.parse import parse_qs, urljoin, urlsplit

import requests
import urllib3
from SPARQLWrapper import JSON, POST, SPARQLWrapper

from cinetaxa import __version__
from cinetaxa.errors import InputError
from cinetaxa.sparql.access import Access
from cinetaxa.sparql.credentials import login_for, origin, secrets
from cinetaxa.sparql.faults import Fault, Kind, check_reply
from cinetaxa.sparql.locations import without_login, without_secrets
from cinetaxa.text import one_line

log = logging.getLogger(__name__)

CONNECT_TIMEOUT = 4
POLITE_INTERVAL = 0.25
"""Least seconds between an answer from a public host and the next request."""
MAX_ANSWER_BYTES = 256 << 20
MAX_REDIRECTS = 5


def is_public(url: str) -> bool:
    """Whether a URL's host is, by its spelling, outside this machine and its private network."""
    host = origin(url)[1]
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))


def _contact() -> str:
    homes = [entry.partition(",")[2] for entry in metadata("cinetaxa").get_all("Project-URL") or ()]
    contact = os.environ.get("CINETAXA_CONTACT") or next(iter(homes), "")
    return re.sub(r"[^ -~]|[()]", "", contact).strip()


class Transport:
    """Form-encoded POSTs to one endpoint, one at a time."""

    def __init__(self, url: str, access: Access, default_graph: str | None):
        try:
            self.public = is_public(url)
            requests.Request("POST", url).prepare()
        except ValueError:
            raise InputError(
                f"{without_secrets(url)} is not a valid URL. In a password, percent-encode / ? # and @."
            ) from None
        self.url = without_login(url)
        named = parse_qs(urlsplit(url).query).get("default-graph-uri")
        self.graphs = named or ([default_graph] if default_graph else [])
        self.requests = 0
        self.reached = False
        """Whether the server has ever replied."""
        self._access = access
        self._login = None if access.offline else login_for(url)
        self._secrets = secrets(url, self._login)
        self._target = self.url
        self._session = requests.Session()
        self._finished = float("-inf")
        self._contact = _contact()
        about = "; ".join(filter(None, [self._contact, "SPARQL client for film taxonomies"]))
        self._wrapper = SPARQLWrapper(self.url, returnFormat=JSON, agent=f"cinetaxa/{__version__} ({about})")
        self._wrapper.setMethod(POST)
        self._wrapper.setOnlyConneg(True)
        if default_graph and not named:
            self._wrapper.addParameter("default-graph-uri", default_graph)

    def close(self) -> None:
        self._session.close()

    def ask(self, text: str, *, fresh: bool) -> bytes:
        """The body of a reply whose status and headers show no fault. `fresh` asks proxies to pass it on."""
        if self.public and not self._contact and not self.requests:
            log.warning(
                "Public endpoints may refuse unknown callers. Set CINETAXA_CONTACT to a mail or web address."
            )
        # SPARQLWrapper would send through urllib, which turns a redirected POST into a GET without the query.
        self._wrapper.setQuery(text)
        request = self._wrapper._createRequest()
        headers = {name.title(): value for name, value in request.header_items()}
        headers["Accept"] = "application/sparql-results+json"
        if fresh:
            headers["Cache-Control"] = "no-cache"
        url, self._target = self._target, self.url  # a redirect is remembered only while it leads to answers
        for _ in range(MAX_REDIRECTS + 1):
            login = self._login if self._login and self._login.covers(url) else None
            reply, body = self._exchange(url, request.data, headers, login)
            if reply.is_redirect:
                url = self._follow(url, reply.headers["Location"])
            elif not (
                reply.status_code == 401 and login and login.meet(reply.headers.get("WWW-Authenticate", ""))
            ):
                check_reply(reply.status_code, reply.headers, self._printable(body), public=self.public)
                self._target = url
                return body
        raise Fault(Kind.PERMANENT, f"more than {MAX_REDIRECTS} redirects")

    def _follow(self, url: str, location: str) -> str:
        try:
            target = without_login(urljoin(url, location))
            downgrade = (origin(url)[0], origin(target)[0]) == ("https", "http")
        except ValueError:
            raise Fault(Kind.PERMANENT, "it redirects to something that is not a web address") from None
        if downgrade or (self.public and not is_public(target)):
            where = self._printable(without_secrets(target).encode())
            raise Fault(Kind.PERMANENT, f"it redirects to {where}, which is not https or not public")
        return target

    def _exchange(
        self, url: str, form: object, headers: dict[str, str], login: requests.auth.AuthBase | None
    ) -> tuple[requests.Response, bytes]:
        if self.public and (early := self._finished + POLITE_INTERVAL - time.monotonic()) > 0:
            self._access.sleep(early)
        self.requests += 1
        timeout = self._access.timeout
        deadline = time.monotonic() + timeout
        assert isinstance(form, bytes)
        try:
            with self._session.post(
                url,
                form,
                headers=headers,
                auth=login,
                timeout=(min(CONNECT_TIMEOUT, timeout), timeout),
                allow_redirects=False,
                stream=True,
            ) as reply:
                self.reached = True
                body = bytearray()
                while not reply.is_redirect and (chunk := reply.raw.read1(1 << 16, decode_content=True)):
                    body += chunk
                    if time.monotonic() > deadline:
                        raise requests.ReadTimeout
                    if len(body) > MAX_ANSWER_BYTES:
                        raise Fault(Kind.HEAVY, f"the answer is longer than {MAX_ANSWER_BYTES >> 20} MiB")
                return reply, bytes(body)
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError):
            raise Fault(Kind.SILENT, f"no whole answer within {timeout:g} s") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise self._broken(error) from None
        finally:
            self._finished = time.monotonic()

    def _broken(self, error: Exception) -> Fault:
        # Only the innermost error is shown: the outer ones quote the URL with its parameters.
        chain: list[BaseException] = [error]
        while inner := chain[-1].__cause__ or chain[-1].__context__:
            chain.append(inner)
        why = getattr(chain[-1], "strerror", None) or type(chain[-1]).__name__
        if isinstance(error, requests.exceptions.SSLError) and not self.reached:
            return Fault(Kind.PERMANENT, f"no secure connection: {why}")
        if isinstance(error, ValueError):
            return Fault(Kind.PERMANENT, f"its address or a redirect cannot be followed ({why})")
        if any(isinstance(link, urllib3.exceptions.ConnectTimeoutError) for link in chain):
            return Fault(Kind.UNREACHABLE, f"cannot connect ({why})")
        return Fault(Kind.UNCLEAR, f"the connection broke ({why})")

    def _printable(self, body: bytes) -> str:
        text = html.unescape(body[:20_000].decode(errors="replace"))
        for secret in self._secrets:
            text = text.replace(secret, "***")
        if text.lstrip().startswith("<"):
            text = re.sub(r"<[^<>]*>", " ", text)
        return " ".join(one_line(text[:4000]).split())
