"""Finding a concept by the IRI, label or local name that a user typed."""

import re
from collections.abc import Collection, Mapping, Sequence

from cinetaxa.errors import InputError
from cinetaxa.rdf import name_of
from cinetaxa.text import fold_accents

_SEPARATORS = re.compile(r"[\W_]+")
_MAX_SUGGESTIONS = 5


class UnknownName(InputError):
    """No concept has the name."""


class AmbiguousName(InputError):
    """Several concepts have the name. They are its `candidates`."""

    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.candidates = candidates


def _folded(text: str) -> str:
    """The text without case, accents and punctuation."""
    return _SEPARATORS.sub(" ", fold_accents(text)).strip()


def find_concept(text: str, concepts: Collection[str], labels: Mapping[str, str], taxonomy_name: str) -> str:
    """The one IRI among `concepts` that `text` names. An exact spelling wins over a folded one."""
    text = text.strip().removeprefix("<").removesuffix(">")
    if text in concepts:
        return text
    # Users also type prefixed names, and addresses copied from a browser.
    qualified = "://" in text or re.fullmatch(r"\S+:\S+|Category:.+", text)
    local_name = name_of(text if qualified else f"/resource/{text}")
    names = {iri: {labels.get(iri, ""), name_of(iri)} - {""} for iri in concepts}
    for key in (str, str.casefold, _folded):
        for wanted in filter(None, dict.fromkeys(map(key, [text, local_name]))):
            found = [iri for iri, spellings in names.items() if wanted in map(key, spellings)]
            if len(found) == 1:
                return found[0]
            if found:
                listed = ", ".join(found[:_MAX_SUGGESTIONS])
                raise AmbiguousName(
                    f"{text!r} names {len(found)} concepts of {taxonomy_name}; "
                    f"give an IRI, such as: {listed}",
                    found,
                )

    shown = (labels.get(iri) or name_of(iri) for iri in concepts)
    raise unknown_name(text, {label: label for label in shown}, taxonomy_name, like=local_name)


def unknown_name(text: str, labels: Mapping[str, str], taxonomy_name: str, like: str = "") -> UnknownName:
    """The error for a text that names no concept, with the labels of the names most `like` it."""
    from rapidfuzz import fuzz, process  # every command imports this module, and few come here

    nearest = process.extract(
        like or text,
        list(labels),
        scorer=fuzz.ratio,
        processor=_folded,
        limit=_MAX_SUGGESTIONS,
        score_cutoff=60,
    )
    listed = "; ".join(dict.fromkeys(labels[name] for name, _, _ in nearest))
    hint = f" Nearest: {listed}." if listed else ""
    return UnknownName(f"No concept of {taxonomy_name} is called {text!r}.{hint}")
