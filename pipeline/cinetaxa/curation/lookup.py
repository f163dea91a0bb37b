"""Finding a curated concept by the name that a user typed."""

from collections import defaultdict
from functools import cached_property, lru_cache

from cinetaxa.curation.concepts import GENRE, UNSORTED, Concepts, State, facets_of, name_key
from cinetaxa.taxonomy import AmbiguousName, unknown_name


class NameIndex:
    """Concepts by label and synonym, whatever the case, accents, plural or a word such as "films"."""

    def __init__(self, concepts: Concepts) -> None:
        self._concepts = concepts

    @cached_property
    def _facets(self) -> dict[str, str]:
        return facets_of(self._concepts)

    @cached_property
    def _ids(self) -> dict[str, dict[str, None]]:
        ids: dict[str, dict[str, None]] = defaultdict(dict)
        for id_, concept in self._concepts.items():
            if concept.state != State.MERGED:
                for name in (concept.label, *concept.synonyms):
                    ids[_key(name)][id_] = None
        return ids

    def get(self, text: str) -> str | None:
        """The id of the concept, shown or not, that has this id or name; None if there is none.

        A label typed exactly comes first, then a genre's name, another concept's label, and its synonym.

        Raises:
            InputError: Several concepts have an equal claim to the name.
        """
        if "/" in text and text in self._concepts:
            return text
        found = list(self._ids.get(_key(text), ()))
        if len(found) < 2:
            return found[0] if found else text if text in self._concepts else None
        ranks = [self._rank(id_, text) for id_ in found]
        best = [id_ for id_, rank in zip(found, ranks, strict=True) if rank == min(ranks)]
        if len(best) > 1:
            listed = "; ".join(f"{self._concepts[id_].label} ({id_})" for id_ in best[:8])
            raise AmbiguousName(
                f"{text!r} names {len(best)} concepts of curated: {listed}. Give one of these.", best
            )
        return best[0]

    def unknown(self, text: str) -> Exception:
        """The error for a name that no concept has, with the nearest labels."""
        shown = [concept for concept in self._concepts.values() if concept.state == State.SHOWN]
        names = {name: each.label for each in reversed(shown) for name in (*each.synonyms, each.label)}
        return unknown_name(text, names, "curated")

    def _rank(self, id_: str, text: str) -> tuple[bool, ...]:
        concept = self._concepts[id_]
        is_shown = concept.state == State.SHOWN
        return (
            not (is_shown and concept.label == text),
            self._facets[id_] == UNSORTED,
            self._facets[id_] != GENRE,
            _key(concept.label) != _key(text),
            not is_shown,
            concept.label.casefold() != text.casefold(),
        )


@lru_cache(maxsize=1 << 17)  # each edit by name needs the index anew
def _key(name: str) -> str:
    return name_key(name).replace(" ", "") or name.casefold()
