"""Checking, escaping, naming and minting IRIs.

IRIs are plain strings between stages, because an rdflib `URIRef` never equals the string that it spells.
"""

import re
from functools import partial
from urllib.parse import quote, unquote

from cinetaxa.text import one_line

_ABSOLUTE = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\\x7f]+')
_PLANE_ENDS = "".join(chr(plane << 16 | end) for plane in range(1, 15) for end in (0xFFFE, 0xFFFF))
_ILLEGAL = re.compile(
    r'[\x00-\x20\x7f-\x9f"<>\\^`{|}\[\]\ud800-\uf8ff\ufdd0-\ufdef\ufff0-\uffff]'
    r"|[\U000e0000-\U000e0fff\U000f0000-\U0010ffff]"
    rf"|[{_PLANE_ENDS}]"
    r"|%(?![0-9A-Fa-f]{2})|#(?=[^#]*#)"
)
# Wikipedia's names may hold a slash (Face/Off), so their namespaces are tried first.
_NAMESPACE = re.compile(r"[^#]*?/(?:resource|wiki|page)/(?:Category:)?(?=.)|.*[/#](?=.)|.*:(?=.)|")

_percent_encode = partial(quote, safe="", errors="surrogatepass")


def is_iri(text: str) -> bool:
    """Whether the text is a valid IRI by RFC 3987, which every parser and SPARQL engine accepts."""
    import pyoxigraph  # a run with nothing to do checks no IRI, and need not wait for it

    try:
        pyoxigraph.NamedNode(text)
    except ValueError:
        return False
    return True


def is_absolute(text: str) -> bool:
    """Whether the text has the outline of an IRI: a scheme, and no space, quote or angle bracket.

    This is the check for what users type. Sources hold names such as `…/100%_Love` and `…/[REC]`, which
    pass it although they fail `is_iri`.
    """
    return _ABSOLUTE.fullmatch(text) is not None


def escape_iri(text: str) -> str:
    """A valid IRI for any text: itself if it is one, else with the offending characters percent-encoded.

    >>> escape_iri("http://dbpedia.org/resource/[REC]")
    'http://dbpedia.org/resource/%5BREC%5D'
    >>> escape_iri("no scheme")
    'urn:cinetaxa:iri:no%20scheme'
    """
    if is_iri(text):
        return text
    escaped = _ILLEGAL.sub(lambda found: _percent_encode(found[0]), text)
    return escaped if is_iri(escaped) else urn("iri", text)


def urn(*parts: str) -> str:
    """An IRI in cinetaxa's own scheme, with each part percent-encoded.

    >>> urn("ml-1m", "item", "a/b")
    'urn:cinetaxa:ml-1m:item:a%2Fb'
    """
    return ":".join(["urn:cinetaxa", *map(_percent_encode, parts)])


def host_of(iri: str) -> str:
    """The host of an IRI; empty if it has none."""
    return iri.partition("://")[2].partition("/")[0]


def split_iri(iri: str) -> tuple[str, str]:
    """The namespace and the local name of an IRI, which joined give it back."""
    namespace = _NAMESPACE.match(iri)
    end = namespace.end() if namespace else 0
    return iri[:end], iri[end:]


def name_of(iri: str) -> str:
    """The local name of an IRI, in words.

    >>> name_of("http://dbpedia.org/resource/Category:What_About_Bob%3F")
    'What About Bob?'
    """
    return one_line(unquote(split_iri(iri)[1]).replace("_", " ")).strip()
