"""The edits that put a film under a concept or take it out, and what they do to the evidence."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
from rapidfuzz import fuzz

from cinetaxa import datasets
from cinetaxa.curation.concepts import Visibility
from cinetaxa.curation.edits.file import Edit
from cinetaxa.curation.evidence import over_concepts, with_rows
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.errors import InputError
from cinetaxa.taxonomy import distances, lowest

EDITS = "edits"
"""The source name of what the user's edits say."""

_SAME_TITLE = 75
"""The least similarity, of 100, between a film's title and the one that an edit recorded with its id."""

Parents = Mapping[str, Sequence[str]]
Row = dict[str, Any]


class FilmEdits:
    """The `include` and `exclude` edits so far, each with the hierarchy of its time."""

    def __init__(self, catalogue: pd.DataFrame) -> None:
        self._catalogue = catalogue
        self._edits: dict[str, list[tuple[Edit, str, Parents]]] = {}

    def identified(self, edit: Edit) -> Edit:
        """The edit with its film's id and full title. Raises `InputError` if the catalogue lacks the film.

        The title decides, since another edition may give the recorded id to another film.
        """
        item = edit.item
        if (title := self._full_title(item)) != edit.subject:
            try:
                item = self._named.get(edit.subject) or datasets.find_item(self._catalogue, edit.subject)
            except InputError:
                if not _is_correction(edit.subject, title):
                    raise
        return edit._replace(subject=self._full_title(item) or f"id:{item}", item=item)

    def add(self, edit: Edit, concept: str, parents: Parents) -> None:
        """Note an identified edit and its concept's id."""
        self._edits.setdefault(edit.item, []).append((edit, concept, parents))

    def applied(self, evidence: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame:
        """The evidence after these edits, over the concepts of the final hierarchy."""
        if not self._edits:
            return over_concepts(evidence, hierarchy)
        rows: dict[str, list[Row]] = {item: [] for item in self._edits}
        is_edited = evidence["item"].isin(rows)
        for row in evidence[is_edited].to_dict("records"):
            rows[row["item"]].append(row)
        for item, edits in self._edits.items():
            _edit_rows(rows[item], edits, hierarchy)
        changed = pd.DataFrame([row for own in rows.values() for row in own])
        return with_rows(evidence[~is_edited], changed, self._catalogue["item"], hierarchy)

    @cached_property
    def _films(self) -> dict[str, tuple[str, int]]:
        films = self._catalogue
        described = zip(films["title"].tolist(), films["year"].fillna(0).tolist(), strict=True)
        return dict(zip(films["item"].tolist(), described, strict=True))

    @cached_property
    def _named(self) -> dict[str, str]:
        """The films by `id:` and by exact title, so that a long file needs no search for each line."""
        unique = self._catalogue.drop_duplicates("title", keep=False)
        by_title = dict(zip(unique["title"].tolist(), unique["item"].tolist(), strict=True))
        return {f"id:{item}": item for item in self._films} | by_title

    def _full_title(self, item: str) -> str:
        """A film's title with its year, which tells it from a remake; empty if there is no such film."""
        title, year = self._films.get(item, ("", 0))
        title = " ".join(title.split())
        return f"{title} ({year})" if title and year and f"({year}" not in title else title


def _is_correction(recorded: str, title: str) -> bool:
    """Whether a title may be the recorded one, corrected. A sequel's is alike, but has another year."""
    years = [year for text in (recorded, title) if (year := datasets.parse_title(text).year)]
    return fuzz.token_set_ratio(recorded, title) >= _SAME_TITLE and max(years or [0]) - min(years or [0]) <= 1


def _edit_rows(rows: list[Row], edits: Iterable[tuple[Edit, str, Parents]], hierarchy: Hierarchy) -> None:
    """Change one film's evidence by its edits."""
    excluded: list[str] = []
    for edit, concept, parents in edits:
        if is_in := edit.action == "include":
            above = distances(hierarchy.parents, [concept])
            excluded = [each for each in excluded if each not in above]
        else:
            _take_out(rows, concept, parents, hierarchy)
            excluded.append(concept)
        said = {"source": EDITS, "kind": edit.action, "statement": edit.to_line(), "weight": 1}
        rows.append(said | {"item": edit.item, "concept": concept, "confidence": is_in, "accepted": is_in})
    for concept in excluded:  # a later move or merge must not bring the film back
        if hierarchy[concept].state != Visibility.MERGED:
            _take_out(rows, concept, hierarchy.parents, hierarchy)


def _take_out(rows: list[Row], concept: str, parents: Parents, hierarchy: Hierarchy) -> None:
    """Reject a film's statements at or below a concept. Out of Romance, a romantic comedy is a comedy."""
    for row in [row for row in rows if row["accepted"]]:
        if concept in (above := distances(parents, [row["concept"]])):
            if (row["source"], row["concept"]) != (EDITS, concept):  # an `include` is undone whole
                left = {id_ for id_ in above if concept not in distances(parents, [id_])}
                kept = (id_ for id_ in lowest(parents, left) if not hierarchy[id_].heading)
                rows += [row | {"concept": id_} for id_ in kept]
            row["accepted"] = False
