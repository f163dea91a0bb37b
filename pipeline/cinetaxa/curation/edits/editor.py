"""Applying edits to the concepts and the evidence of `curated`."""

import re
from collections.abc import Mapping, Sequence
from itertools import count

import pandas as pd
from rapidfuzz import fuzz

from cinetaxa.curation.concepts import (
    Concept,
    Concepts,
    State,
    at_or_below,
    facets_of,
    parents_of,
    slug,
    top_down,
    unmerged,
)
from cinetaxa.curation.edits.file import Edit
from cinetaxa.curation.evidence import with_rows
from cinetaxa.curation.lookup import NameIndex
from cinetaxa.datasets import find_item
from cinetaxa.errors import InputError
from cinetaxa.taxonomy import distances

EDITS = "edits"
"""The source name of what the user's edits say."""

_ID = re.compile(r"[a-z-]+/\S+")
_SAME_TITLE = 75
"""The least similarity, of 100, between a film's title and the one that an edit recorded with its id."""


class Editor:
    """A copy of the concepts that edits change one by one. An edit that is refused changes nothing."""

    def __init__(self, concepts: Concepts, catalogue: pd.DataFrame, base: str) -> None:
        self.concepts = dict(concepts)
        self._catalogue, self._base = catalogue, base
        self._film_edits: list[
            tuple[Edit, Mapping[str, Sequence[str]]]
        ] = []  # each with the hierarchy of its time
        self._index, self._parents = NameIndex(self.concepts), parents_of(self.concepts)

    def apply(self, edit: Edit) -> Edit:
        """Make an edit, and return it with ids for names, which outlast a change of label.

        Raises:
            InputError: Its concept or film has gone, or it would make a cycle or repeat a label.
        """
        edit = edit.checked()
        if edit.action in ("include", "exclude"):
            return self._edit_film(edit)
        made = self._edit_concept(edit)
        self._index, self._parents = NameIndex(self.concepts), parents_of(self.concepts)
        return made

    def _edit_film(self, edit: Edit) -> Edit:
        item, title = self._film(edit)
        concept = self._find(edit.object)
        if edit.action == "include" and self.concepts[concept].heading:
            raise InputError(f"{self._label(concept)!r} is a heading; name a concept below it.")
        self._show(concept)
        made = edit._replace(subject=title or f"id:{item}", object=concept, item=item)
        self._film_edits.append((made, self._parents))
        return made

    def _edit_concept(self, edit: Edit) -> Edit:
        if edit.action == "add":
            parent = self._find(edit.object)
            self._add(edit.subject, parent, replayed=bool(edit.line))
            return edit._replace(object=parent)
        concept = self._find(edit.subject)
        if edit.action == "rename":
            self._rename(concept, edit.object)
        elif edit.action == "hide":
            self._hide(concept)
        else:
            edit = edit._replace(object=self._find(edit.object))
            (self._move if edit.action == "move" else self._merge)(concept, edit.object)
        return edit._replace(subject=concept)

    def evidence(self, evidence: pd.DataFrame) -> pd.DataFrame:
        """The evidence after the edits of films."""
        if not self._film_edits:
            return evidence.assign(concept=evidence["concept"].cat.set_categories(list(self.concepts)))
        rows: dict[str, list[dict]] = {edit.item: [] for edit, _ in self._film_edits}
        is_edited = evidence["item"].isin(rows)
        for row in evidence[is_edited].to_dict("records"):
            rows[row["item"]].append(row)
        final = self._parents
        standing: dict[str, list[str]] = {item: [] for item in rows}
        for edit, parents in self._film_edits:
            item, concept, is_in = edit.item, edit.object, edit.action == "include"
            if is_in:
                standing[item] = [each for each in standing[item] if each not in distances(final, [concept])]
            else:
                self._take_out(rows[item], concept, parents)
                standing[item].append(concept)
            said = {"source": EDITS, "kind": edit.action, "statement": edit.to_line(), "weight": 1}
            rows[item].append(
                said | {"item": item, "concept": concept, "confidence": is_in, "accepted": is_in}
            )
        for item, concepts in standing.items():  # a later move or merge must not bring a film back
            for concept in concepts:
                if self.concepts[concept].state != State.MERGED:
                    self._take_out(rows[item], concept, final)
        changed = pd.DataFrame([row for own in rows.values() for row in own])
        return with_rows(evidence[~is_edited], changed, self._catalogue["item"], self.concepts)

    def _take_out(self, rows: list[dict], concept: str, parents: Mapping[str, Sequence[str]]) -> None:
        """Reject a film's statements at or below a concept. Out of Romance, a romantic comedy is a comedy."""
        for row in [row for row in rows if row["accepted"]]:
            if concept in (above := distances(parents, [row["concept"]])):
                left = {id_ for id_ in above if concept not in distances(parents, [id_])}
                lowest = left.difference(*(parents[id_] for id_ in left))
                rows += [row | {"concept": id_} for id_ in sorted(lowest) if not self.concepts[id_].heading]
                row["accepted"] = False

    def _label(self, id_: str) -> str:
        return self.concepts[id_].label

    def _find(self, text: str) -> str:
        """The concept that an edit names. One that was merged stands for the concept that took it in."""
        index = self._index
        if not (id_ := index.get(text.removeprefix(self._base))):
            raise (
                InputError(f"curated has no concept {text}.") if _ID.fullmatch(text) else index.unknown(text)
            )
        id_ = unmerged(self.concepts, id_)
        if self.concepts[id_].state == State.HIDDEN:
            raise InputError(f"{self._label(id_)!r} is hidden by an earlier edit.")
        return id_

    def _film(self, edit: Edit) -> tuple[str, str]:
        """The id and title of an edit's film. Another edition may give the recorded id to another film."""
        films = self._catalogue
        titles = films["title"][films["item"] == edit.item].tolist()
        if titles and fuzz.token_set_ratio(titles[0], edit.subject) >= _SAME_TITLE:
            return edit.item, titles[0]
        item = find_item(films, edit.subject)
        return item, films["title"][films["item"] == item].iloc[0]

    def _change(self, id_: str, **fields: object) -> None:
        self.concepts[id_] = self.concepts[id_]._replace(**fields)  # type: ignore[arg-type]

    def _show(self, id_: str) -> None:
        """Unfold a concept that an edit names, so that the edit holds however rare the concept becomes."""
        concept = self.concepts[id_]
        if concept.state == State.FOLDED:
            if self._labelled(concept.label):
                self._change(id_, label=f"{concept.label} ({id_.partition('/')[0]})")
            self._change(id_, state=State.SHOWN)
            for parent in concept.parents:
                if self.concepts[parent].heading:
                    self._show(parent)

    def _labelled(self, label: str) -> str | None:
        """The shown concept that has this label."""
        wanted = label.casefold()
        shown = (id_ for id_, each in self.concepts.items() if each.state == State.SHOWN)
        return next((id_ for id_ in shown if self._label(id_).casefold() == wanted), None)

    def _claim(self, label: str, owner: str) -> None:
        """Give a label to a concept. Its old one becomes a synonym, and other concepts lose the new one."""
        for id_, each in self.concepts.items():
            if each.synonyms and label.casefold() in map(str.casefold, each.synonyms):
                self._change(
                    id_, synonyms=tuple(s for s in each.synonyms if s.casefold() != label.casefold())
                )
        concept = self.concepts[owner]
        self.concepts[owner] = concept._replace(label=label).also_called([concept.label])

    def _rename(self, id_: str, label: str) -> None:
        if (other := self._labelled(label)) not in (None, id_):
            raise InputError(f"{label!r} is already the label of {other}. To join the two, use merge.")
        self._show(id_)
        self._claim(label, id_)

    def _hide(self, id_: str) -> None:
        """Hide a concept, and each below it that has no other place."""
        hidden, branch = {id_}, at_or_below(self.concepts, id_)
        for each in filter(branch.__contains__, top_down(self.concepts)):
            parents = self.concepts[each].parents
            if each == id_ or all(p in hidden or self.concepts[p].state == State.HIDDEN for p in parents):
                hidden.add(each)
                if self.concepts[each].state != State.MERGED:
                    self._change(each, state=State.HIDDEN)

    def _check_outside(self, id_: str, target: str, verb: str) -> None:
        if id_ == target:
            raise InputError(f"{self._label(id_)!r} cannot be {verb} itself: that would make a cycle.")
        if id_ in distances(self._parents, [target]):
            raise InputError(
                f"{self._label(id_)!r} cannot be {verb} {self._label(target)!r}, which lies below it: "
                "that would make a cycle."
            )

    def _move(self, id_: str, parent: str) -> None:
        self._check_outside(id_, parent, "moved under")
        self._show(id_)
        self._show(parent)
        self._change(id_, parents=(parent,))

    def _merge(self, id_: str, into: str) -> None:
        self._check_outside(id_, into, "merged into")
        self._show(into)
        gone = self.concepts[id_]
        for child, each in self.concepts.items():
            if id_ in each.parents:
                self._change(
                    child, parents=tuple(dict.fromkeys(into if p == id_ else p for p in each.parents))
                )
        self._change(id_, parents=(into,), state=State.MERGED)
        self.concepts[into] = self.concepts[into].also_called([gone.label, *gone.synonyms])

    def _add(self, label: str, parent: str, *, replayed: bool) -> None:
        """Add a concept. If the facet has one of that name folded, that one is shown, with its films."""
        facets = facets_of(self.concepts)
        taken = self._labelled(label)
        # A refresh may bring the concept that the user had to add, and then the two are one.
        if taken and not (replayed and facets[taken] == facets[parent]):
            raise InputError(f"{label!r} is already the label of {taken}. To put it elsewhere, use move.")
        stem = f"{facets[parent]}/{slug(label) or 'concept'}"
        folded = (
            id_
            for id_, each in self.concepts.items()
            if each.state == State.FOLDED
            and facets[id_] == facets[parent]
            and slug(each.label) == slug(label)
        )
        if not (id_ := taken or next(folded, None)):
            id_ = next(
                each for n in count(1) if (each := stem if n == 1 else f"{stem}-{n}") not in self.concepts
            )
            self.concepts[id_] = Concept(label, (parent,))
        self._move(id_, parent)
        self._claim(label, id_)
