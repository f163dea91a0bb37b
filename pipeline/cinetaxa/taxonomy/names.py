"""The readable part of an IRI."""

import re
from urllib.parse import unquote

# A DBpedia name may hold a slash (HIV/AIDS_in_film), so its namespace is tried first.
_NAMESPACE = re.compile(r"[^#]*?/resource/(?:Category:)?(?=.)|.*[/#](?=.)|.*:(?=.)|")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]+")


def split_iri(iri: str) -> tuple[str, str]:
    """The namespace and the local name, which joined give the IRI back."""
    namespace = _NAMESPACE.match(iri)
    end = namespace.end() if namespace else 0
    return iri[:end], iri[end:]


def one_line(text: str) -> str:
    """Text without control characters, which terminals would obey and XML cannot hold."""
    return _CONTROL.sub(" ", text).strip()


def name_of(iri: str) -> str:
    """The local name in words: `Category:What_About_Bob%3F` gives `What About Bob?`."""
    return one_line(unquote(split_iri(iri)[1]).replace("_", " "))
