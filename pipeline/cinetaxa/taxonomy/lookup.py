"""Finding a concept from what a user typed."""

import re
import unicodedata
from typing import TYPE_CHECKING

from cinetaxa.errors import InputError
from cinetaxa.rdf import name_of

if TYPE_CHECKING:
    from cinetaxa.taxonomy.graph import Taxonomy

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_SEPARATORS = re.compile(r"[\W_]+")
_LISTED = 5


def _loose(text: str) -> str:
    return _SEPARATORS.sub(" ", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()).strip()


def find_concept(taxonomy: "Taxonomy", text: str) -> str:
    """The one concept that `text` names. An exact spelling wins over a loose one."""
    text = text.strip().removeprefix("<").removesuffix(">")
    if text in taxonomy.parents:
        return text
    # The second spelling is for IRIs, prefixed names and addresses copied from a browser.
    qualified = "://" in text or re.fullmatch(r"\S+:\S+|Category:.+", text)
    asked = [text, name_of(text if qualified else f"/resource/{text}")]
    names = {iri: {taxonomy.labels.get(iri, ""), name_of(iri)} - {""} for iri in taxonomy.parents}
    for key in (str, str.casefold, _loose):
        for wanted in filter(None, map(key, asked)):
            found = [iri for iri, spellings in names.items() if wanted in map(key, spellings)]
            if len(found) == 1:
                return found[0]
            if found:
                listed = ", ".join(found[:_LISTED])
                raise InputError(
                    f"{text!r} names {len(found)} concepts of {taxonomy.name}; give an IRI, such as: {listed}"
                )

    from rapidfuzz import fuzz, process

    labels = [taxonomy.label(iri) for iri in taxonomy.parents]
    near = process.extract(
        asked[1], labels, scorer=fuzz.ratio, processor=_loose, limit=_LISTED, score_cutoff=60
    )
    hint = f" Nearest: {'; '.join(label for label, _, _ in near)}." if near else ""
    raise InputError(f"No concept of {taxonomy.name} is called {text!r}.{hint}")
