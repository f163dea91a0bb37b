import json
import zlib
from base64 import b64decode, b64encode

import pytest

from cinetaxa.errors import InputError, SourceError
from cinetaxa.sparql import NotCachedError, open_source
from cinetaxa.sparql.credentials import login_for, login_identity
from cinetaxa.sparql.locations import without_secrets
from tests.sparql.fault_server import FaultServer
from tests.sparql.graphs import CHILDREN, PARENTS, ROWS, TRIPLES, access, ask

SECRET = "s3cr3t"
BASIC = b64encode(f"ann:{SECRET}".encode()).decode()


@pytest.fixture(params=["password", "token", "in the URL", "as a parameter"])
def private(request, server, monkeypatch):
    """A URL to ask, and the Authorization header that the server should get."""
    if request.param == "in the URL":
        return server.url.replace("//", f"//ann:{SECRET}@"), f"Basic {BASIC}"
    if request.param == "as a parameter":
        return f"{server.url}?apikey={SECRET}", None
    monkeypatch.setenv("CINETAXA_SPARQL_ENDPOINT", server.url)
    if request.param == "token":
        monkeypatch.setenv("CINETAXA_SPARQL_TOKEN", SECRET)
        return server.url, f"Bearer {SECRET}"
    monkeypatch.setenv("CINETAXA_SPARQL_USER", "ann")
    monkeypatch.setenv("CINETAXA_SPARQL_PASSWORD", SECRET)
    return server.url, f"Basic {BASIC}"


def test_a_secret_reaches_the_server_and_nothing_else(private, server, tmp_path, caplog):
    url, header = private
    caplog.set_level("DEBUG", "cinetaxa")
    echo = f"You sent {header} and {SECRET}".encode()
    server.schedule = [lambda answer: (503, {"Retry-After": "5"}, echo), "hang_up"]
    with open_source([url], access(tmp_path)) as source:
        assert source.select(CHILDREN, PARENTS) == ROWS
        shown = json.dumps(source.describe())
    assert {request.headers.get("Authorization") for request in server.requests} == {header}
    assert header or SECRET in server.requests[0].path
    server.schedule = [lambda answer: (401, {}, echo)]
    with pytest.raises(SourceError, match="HTTP 401: You sent") as error:
        ask(url, tmp_path, refresh=True)
    shown += str(error.value) + caplog.text
    for file in tmp_path.rglob("*.json"):
        body = zlib.decompress(b64decode(json.loads(file.read_text())["_content"]))
        shown += f"{file} {file.read_text()} {body}"
    assert SECRET not in shown and BASIC not in shown


def test_a_secret_does_not_follow_a_redirect_to_another_server(private, server, tmp_path):
    with FaultServer(TRIPLES, cap=100) as other:
        server.rule = lambda request: lambda answer: (307, {"Location": other.url}, b"")
        assert ask(private[0], tmp_path) == ROWS
    assert not any("Authorization" in request.headers or SECRET in request.path for request in other.requests)


def test_the_environments_login_is_bound_to_one_server(monkeypatch):
    monkeypatch.setenv("CINETAXA_SPARQL_TOKEN", SECRET)
    with pytest.raises(InputError, match="Set CINETAXA_SPARQL_ENDPOINT"):
        login_for("https://example.org/sparql")
    monkeypatch.setenv("CINETAXA_SPARQL_ENDPOINT", "https://example.org/sparql")
    assert login_for("https://EXAMPLE.org:443/other")
    for url in "http://example.org/sparql", "https://example.org:8443/", "https://example.org.example.net/":
        assert login_for(url) is None


def test_digest_is_used_where_the_server_asks_for_it(server, tmp_path):
    def challenge(answer):
        return 401, {"WWW-Authenticate": 'Digest realm="SPARQL", nonce="abc", qop="auth"'}, b""

    server.rule = lambda request: (
        not request.headers.get("Authorization", "").startswith("Digest") and challenge
    )
    assert ask(server.url.replace("//", f"//ann:{SECRET}@"), tmp_path) == ROWS


@pytest.mark.parametrize("login", ["", "ann:p@ss@", "ann:p/a?s#s@", "ann:12/ss@", "token@"])
@pytest.mark.parametrize("rest", ["", "?key=s3cr3t", "#s3cr3t"])
def test_a_url_is_shown_without_its_secrets(login, rest):
    assert without_secrets(f"https://{login}example.org:81/sparql{rest}") == "https://example.org:81/sparql"


@pytest.mark.parametrize(
    "url", [f"http://ann:{SECRET}/x@127.0.0.1/", f"http://ann:{SECRET}@/", f"htp://a:{SECRET}@b"]
)
def test_a_mistyped_url_is_not_echoed_whole(url, tmp_path):
    with pytest.raises(InputError) as error:
        ask(url, tmp_path, offline=True)
    assert SECRET not in str(error.value)


def test_answers_go_only_to_the_login_that_fetched_them(private, server, tmp_path, monkeypatch):
    url, _ = private
    assert ask(url, tmp_path) == ask(url, tmp_path, offline=True) == ROWS
    identities = {login_identity(url)}
    for name in "USER", "PASSWORD", "TOKEN":
        monkeypatch.delenv(f"CINETAXA_SPARQL_{name}", raising=False)
    server.load("")
    others = [server.url, server.url.replace("//", f"//bob:{SECRET}@"), f"{server.url}?apikey=other"]
    for other in others:
        identities.add(login_identity(other))
        with pytest.raises(NotCachedError):
            ask(other, tmp_path, offline=True)
        assert ask(other, tmp_path) == []
    monkeypatch.setenv("CINETAXA_SPARQL_ENDPOINT", server.url)
    monkeypatch.setenv("CINETAXA_SPARQL_TOKEN", "another")
    assert ask(server.url, tmp_path) == []
    assert len(identities | {login_identity(server.url)}) == 5


def test_a_user_is_the_same_login_with_a_new_password(server, tmp_path, monkeypatch):
    ask(server.url.replace("//", "//ann:first@"), tmp_path)
    assert ask(server.url.replace("//", "//ann:second@"), tmp_path, offline=True) == ROWS
    monkeypatch.setenv("CINETAXA_SPARQL_ENDPOINT", server.url)
    monkeypatch.setenv("CINETAXA_SPARQL_USER", "ann")
    assert ask(server.url, tmp_path, offline=True) == ROWS


def test_an_identity_is_salted_by_its_server():
    assert login_identity("https://a.example/sparql?default-graph-uri=urn:g") == ""
    assert login_identity(f"https://a.example/?k={SECRET}") != login_identity(
        f"https://b.example/?k={SECRET}"
    )


def test_no_login_is_taken_from_netrc(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text(f"default login ann password {SECRET}")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    ask(server.url, tmp_path)
    assert "Authorization" not in server.requests[0].headers
