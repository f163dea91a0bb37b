"""A loopback SPARQL endpoint, backed by Oxigraph, that fails in the ways that public ones do.

with FaultServer(ntriples_or_files, cap=100) as server:
    server.schedule = [None, "503", "broken_json"]    # what happens to the next requests
    ... ask server.url ...
"""

import json
import re
import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pyoxigraph
import rdflib

from cinetaxa.rdf import decompressed

JSON = {"Content-Type": "application/sparql-results+json"}
HTML = {"Content-Type": "text/html"}
PAGE = b"<!DOCTYPE html><html><body><h1>Down for maintenance</h1></body></html>"
TRACE = b"\nSPARQL-QUERY: queryStr=SELECT\njava.util.concurrent.TimeoutException\n\tat java.base/..."


def _body(answer, rows=None):
    results = answer["results"] if rows is None else {"bindings": rows}
    return json.dumps(answer | {"results": results}).encode()


def _some(answer):
    """Anytime results are no prefix of the whole answer, and may well end in its last row."""
    return _body(answer, answer["results"]["bindings"][1::2])


def _half(text):
    return text[: len(text) // 2]


PASSING = {
    "206": lambda answer: (206, JSON, _some(answer)),
    "anytime": lambda answer: (200, JSON | {"X-SPARQL-Anytime": "timeout=1000"}, _some(answer)),
    "S1TAT": lambda answer: (200, JSON | {"X-SQL-State": "S1TAT"}, _some(answer)),
    "S1TAT_empty": lambda answer: (200, JSON | {"X-SQL-State": "S1TAT"}, _body(answer, [])),
    "silently_empty": lambda answer: (200, JSON, _body(answer, [])),
    "silently_cut": lambda answer: (200, JSON, _body(answer, _half(answer["results"]["bindings"]))),
    "SR171": lambda answer: (500, {}, b"Virtuoso S1T00 Error SR171: Transaction timed out"),
    "SR353": lambda answer: (500, {}, b"Virtuoso 22023 Error SR353: Sorted TOP clause specifies more than"),
    "qlever_timeout": lambda answer: (429, {}, b'{"exception": "Operation timed out", "status": "ERROR"}'),
    "broken_json": lambda answer: (200, JSON, _half(_body(answer))),
    "trace": lambda answer: (200, JSON, _half(_body(answer)) + TRACE),
    "other_json": lambda answer: (200, JSON, b'{"head": {"vars": []}, "boolean": true}'),
    "html": lambda answer: (200, HTML, PAGE),
    "429": lambda answer: (429, {"Retry-After": "7"}, b"Too many requests"),
    "500": lambda answer: (500, {}, b"Virtuoso 22005 Error SR014"),
    "502": lambda answer: (502, HTML, PAGE),
    "503": lambda answer: (503, HTML, PAGE),
    "413": lambda answer: (413, {}, b""),
    "short_body": lambda answer: (200, JSON | {"Content-Length": "99999999"}, _body(answer)),
    "hang_up": lambda answer: None,
    **{
        str(code): lambda answer, code=code: (code, {"Location": "/moved"}, b"")
        for code in (301, 302, 303, 307, 308)
    },
}
PERMANENT = {
    "400": lambda answer: (400, {}, b"Virtuoso 37000 Error SP030: SPARQL compiler, line 1: syntax error"),
    "403": lambda answer: (403, {}, b"Please set a user-agent"),
    "404": lambda answer: (404, HTML, PAGE),
    "SR350": lambda answer: (500, {}, b"Virtuoso 22023 Error SR350: TOP parameter < 0"),
}
FAULTS = PASSING | PERMANENT


@dataclass
class Request:
    path: str
    headers: dict
    form: dict

    @property
    def query(self):
        return self.form["query"][0]

    @property
    def batch(self):
        block = re.search(r"VALUES \?\w+ \{([^}]*)\}", self.query)
        return len(block[1].split()) if block else 0

    @property
    def limit(self):
        return int(re.findall(r"LIMIT (\d+)", self.query)[-1])


class FaultServer:
    """A fault is a name in FAULTS, or a function from the right answer to (status, headers, body).

    `schedule` lists the faults of the next requests; after that, `rule(request)` may name one.
    """

    def __init__(self, data="", *, cap=10_000, announce_cap=True, typed_literals=False):
        self.cap, self.announce_cap, self.typed_literals = cap, announce_cap, typed_literals
        self.schedule, self.requests = [], []
        self.rule = lambda request: None
        self.load(data)

    def load(self, data):
        """Replace the graph with Turtle text, or with a list of files."""
        self.store = pyoxigraph.Store()
        if isinstance(data, str):
            self.store.load(data, pyoxigraph.RdfFormat.TURTLE, lenient=True)
            return
        for file in data:
            with Path(file).open("rb") as raw, decompressed(raw, file) as stream:
                self.store.bulk_load(stream, pyoxigraph.RdfFormat.TURTLE)

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self._http.handle_error = lambda *_: None  # clients that give up break the pipe
        self.url = f"http://127.0.0.1:{self._http.server_port}/sparql"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def results(self, query):
        return self.store.query(query).serialize(format=pyoxigraph.QueryResultsFormat.JSON)

    def reply(self, request):
        self.requests.append(request)
        try:
            text = self.results(request.query)
        except (KeyError, SyntaxError, TypeError) as error:
            return 400, {}, str(error).encode()
        if self.typed_literals:
            text = re.sub(rb'"literal"(,"value":"[^"]*","datatype")', rb'"typed-literal"\1', text)
        answer = json.loads(text)
        rows = answer["results"]["bindings"]
        del rows[self.cap :]
        if fault := self.schedule.pop(0) if self.schedule else self.rule(request):
            return FAULTS.get(fault, fault)(answer)
        announced = {"X-SPARQL-MaxRows": str(self.cap)} if self.announce_cap and len(rows) == self.cap else {}
        return 200, JSON | announced, _body(answer)


class RdflibServer(FaultServer):
    """A third engine, for text only. It sorts and scopes in ways of its own."""

    def load(self, data):
        self.graph = rdflib.Graph().parse(data=data, format="turtle")

    def results(self, query):
        return self.graph.query(query).serialize(format="json")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        reply = self.server.owner.reply(Request(self.path, dict(self.headers), form))
        if reply is None:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        status, headers, body = reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = "Content-Length" in headers

    def log_message(self, *_):
        pass
