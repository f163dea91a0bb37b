"""The readable part of an IRI."""

import re
from urllib.parse import unquote

from cinetaxa.text import one_line

# Wikipedia's names may hold a slash (HIV/AIDS_in_film), so their namespaces are tried first.
_NAMESPACE = re.compile(r"[^#]*?/(?:resource|wiki|page)/(?:Category:)?(?=.)|.*[/#](?=.)|.*:(?=.)|")


def split_iri(iri: str) -> tuple[str, str]:
    """The namespace and the local name, which joined give the IRI back."""
    namespace = _NAMESPACE.match(iri)
    end = namespace.end() if namespace else 0
    return iri[:end], iri[end:]


def name_of(iri: str) -> str:
    """The local name in words: `Category:What_About_Bob%3F` gives `What About Bob?`."""
    return one_line(unquote(split_iri(iri)[1]).replace("_", " ")).strip()
