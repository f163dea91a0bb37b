"""The adapter around SPARQLWrapper, which depends on one private method."""

import inspect
import re
from pathlib import Path
from urllib.parse import parse_qs

from SPARQLWrapper import SPARQLWrapper

import cinetaxa
from cinetaxa.sparql.protocol import query_form


def test_the_private_method_is_as_the_adapter_expects():
    assert list(inspect.signature(SPARQLWrapper._createRequest).parameters) == ["self"]


def test_the_form_is_that_of_the_sparql_protocol():
    text = 'PREFIX : <urn:a#>\nSELECT ?é { ?é :b "+&= # 日本" }\n# comment\n'
    form = query_form("http://127.0.0.1/sparql", text, default_graph="urn:g&h", user_agent="agent/1")
    assert parse_qs(form.body.decode("ascii")) == {"query": [text], "default-graph-uri": ["urn:g&h"]}
    assert form.headers == {
        "Accept": "application/sparql-results+json",
        "Content-Type": "application/x-www-form-urlencoded",
        "User-Agent": "agent/1",
    }


def test_no_other_module_imports_sparqlwrapper():
    files = Path(cinetaxa.__file__).parent.rglob("*.py")
    users = [
        file.name for file in files if re.search(r"(from|import) SPARQLWrapper", file.read_text("utf-8"))
    ]
    assert users == ["protocol.py"]
