"""The SPARQL 1.1 Protocol request for a query, built by SPARQLWrapper. No other module imports that.

SPARQLWrapper sends through urllib, which requests-cache cannot see and which turns a redirected POST into a
GET without the query. It has no public way to hand over a request unsent, so this adapter calls the private
`_createRequest`. Its version is pinned for that reason, and a test fails if the method changes.
"""

from typing import NamedTuple

from SPARQLWrapper import JSON, POST, SPARQLWrapper


class QueryForm(NamedTuple):
    """The body and headers of a form-encoded POST."""

    body: bytes
    headers: dict[str, str]


def query_form(url: str, text: str, *, default_graph: str | None, user_agent: str) -> QueryForm:
    """The POST that asks an endpoint for a query's results in JSON."""
    wrapper = SPARQLWrapper(url, returnFormat=JSON, agent=user_agent)
    wrapper.setMethod(POST)
    wrapper.setOnlyConneg(True)
    if default_graph:
        wrapper.addParameter("default-graph-uri", default_graph)
    wrapper.setQuery(text)
    request = wrapper._createRequest()
    assert isinstance(request.data, bytes)
    headers = {name.title(): value for name, value in request.header_items()}
    return QueryForm(request.data, headers | {"Accept": "application/sparql-results+json"})
