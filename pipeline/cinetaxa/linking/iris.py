"""The spellings of one page's IRI."""

import re
import unicodedata
from urllib.parse import quote, unquote

SOURCES = {"dbpedia.org": "dbpedia", "rdf.freebase.com": "freebase", "www.wikidata.org": "wikidata"}
"""The bundled recipes, by the host of their IRIs."""

_DBPEDIA = re.compile(r"https?://((?:[a-z-]+\.)?dbpedia\.org)/(?:resource|page)/(.+)", re.DOTALL)
_WIKIPEDIA = re.compile(r"https?://en\.(?:m\.)?wikipedia\.org/wiki/(.+)", re.DOTALL)
_WIKIDATA = re.compile(r"(?:(?:https?://(?:www\.)?wikidata\.org/(?:entity|wiki)/)|wd:)?(Q\d+)")
_FREEBASE = re.compile(r"(?:https?://(?:rdf|www)\.freebase\.com(?:/ns)?/|/|fb:|)([mg])[./]([0-9a-z_]+)")
_ESCAPED = re.compile(r'["#%<>?\[\\\]^`{|}]')
_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*://[^\x00-\x20<>"{}|\\^`\x7f]+|urn:[^\x00-\x20<>"{}|\\^`\x7f]+')


def canonical_iri(text: str) -> str:
    """The IRI as its source spells it today, from an old URI, a browser's address or a prefixed name.

    >>> canonical_iri("https://dbpedia.org/page/Am%C3%A9lie_%28film%29")
    'http://dbpedia.org/resource/Amélie_(film)'
    """
    text = text.strip().removeprefix("<").removesuffix(">")
    if found := _DBPEDIA.fullmatch(text):
        return _resource(found[1], found[2])
    if found := _WIKIPEDIA.fullmatch(text):
        return _resource("dbpedia.org", found[1].partition("#")[0])
    if text.startswith("dbr:"):
        return _resource("dbpedia.org", text[4:])
    if found := _WIKIDATA.fullmatch(text):
        return f"http://www.wikidata.org/entity/{found[1]}"
    if found := _FREEBASE.fullmatch(text):
        return f"http://rdf.freebase.com/ns/{found[1]}.{found[2]}"
    return text


def _resource(host: str, name: str) -> str:
    name = unicodedata.normalize("NFC", unquote(name)).replace(" ", "_")
    return f"http://{host}/resource/{_ESCAPED.sub(lambda found: quote(found[0]), name)}"


def is_iri(text: str) -> bool:
    """Whether the text can stand between angle brackets in a query."""
    return _IRI.fullmatch(text) is not None


def host_of(iri: str) -> str:
    """The host, which tells one source's IRIs from another's."""
    return iri.partition("://")[2].partition("/")[0]


def name_of(text: str) -> str:
    """The name that an IRI spells; any other text is a name already."""
    if not text.startswith(("http://", "https://")):
        return text
    name = text.partition("/resource/")[2] or re.split("[/#]", text)[-1]
    return unquote(name).replace("_", " ")
