"""Applying edits to the concepts of `curated`."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, count
from typing import Any

import pandas as pd

from cinetaxa.curation.concepts import GENRE, Concept, Visibility, facet_of, home_facet, unmerged
from cinetaxa.curation.edits.file import FILM_ACTIONS, Edit
from cinetaxa.curation.edits.films import FilmEdits
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.curation.labels import distinct_labels
from cinetaxa.curation.lookup import NameIndex, without_base, written_id
from cinetaxa.curation.name_keys import search_key, slug
from cinetaxa.errors import InputError
from cinetaxa.taxonomy import distances, inverted

_ID = re.compile(r"[^\sA-Z/]+/[^\sA-Z]*")


class Editor:
    """A copy of the concepts that edits change one by one. An edit that is refused changes nothing.

    Branches are hidden and labels made distinct only in `result`, so a later edit can still move a concept
    out of a hidden branch.
    """

    def __init__(self, hierarchy: Hierarchy, catalogue: pd.DataFrame, base: str) -> None:
        self._concepts, self._parents, self._base = dict(hierarchy), hierarchy.parents, base
        self._index, self._films = NameIndex(hierarchy, self._concepts), FilmEdits(catalogue)
        self._hidden: set[str] = set()
        self._labelled: list[str] = []  # the concepts whose labels the user gave

    def replay(self, edits: Iterable[Edit]) -> list[tuple[Edit, str]]:
        """Make the edits that apply, and return the others, each with the reason."""
        flagged = []
        for edit in edits:
            try:
                self.apply(edit)
            except InputError as error:
                flagged.append((edit, str(error)))
        return flagged

    def apply(self, edit: Edit) -> Edit:
        """Make an edit, and return it with ids for names, which outlast a change of label.

        Raises:
            InputError: Its concept or film has gone, or it would make a cycle or repeat a label.
        """
        edit = edit.checked()
        if edit.action in FILM_ACTIONS:
            return self._edit_film(edit)
        if edit.action == "add":
            parent = self._find_visible(edit.object)
            self._add(edit.subject, parent, replayed=bool(edit.line))
            return edit._replace(object=written_id(parent))
        concept = self._find(edit.subject)
        if edit.action == "hide":
            self._hidden.add(concept)
        elif edit.action == "rename":
            # Commands write ids, and only after they have found the label free.
            self._rename(
                concept, edit.object, was_free=bool(edit.line) and edit.subject == written_id(concept)
            )
        else:
            target = self._find_visible(edit.object)
            (self._move if edit.action == "move" else self._merge)(concept, target)
            edit = edit._replace(object=written_id(target))
        return edit._replace(subject=written_id(concept))

    def result(self, evidence: pd.DataFrame) -> tuple[Hierarchy, pd.DataFrame]:
        """The concepts and the evidence after the edits."""
        concepts = dict(self._concepts)
        for id_ in distances(self._children, self._hidden) if self._hidden else ():
            if concepts[id_].state != Visibility.MERGED and self._is_hidden(id_):
                concepts[id_] = concepts[id_]._replace(state=Visibility.HIDDEN)
        ids = dict.fromkeys([*self._labelled, *concepts])
        shown = (id_ for id_ in ids if concepts[id_].state == Visibility.SHOWN)
        hierarchy = Hierarchy(concepts | distinct_labels(concepts, shown))
        return hierarchy, self._films.applied(evidence, hierarchy)

    def _edit_film(self, edit: Edit) -> Edit:
        edit = self._films.identified(edit)
        if edit.action == "include":
            concept = self._find_visible(edit.object)
            if self._concepts[concept].heading:
                raise InputError(f"{self._label(concept)!r} is a heading; name a concept below it.")
            self._show(concept)
        else:
            concept = self._find(edit.object)
        edit = edit._replace(object=written_id(concept))
        self._films.add(edit, concept, self._parents)
        return edit

    def _rename(self, id_: str, label: str, *, was_free: bool) -> None:
        """Give a label. A concept of another facet gives way, as does one that a refresh has brought."""
        for other in self._index.called(label):
            if other != id_ and self._is_shown(other) and self._label(other).casefold() == label.casefold():
                is_rival = self._facet(other) in (GENRE, self._facet(id_))
                if other in self._labelled or (is_rival and not was_free):
                    raise InputError(
                        f"{label!r} is already the label of {other}. To join the two, use merge."
                    )
        self._show(id_)
        self._give_label(id_, label)

    def _add(self, label: str, parent: str, *, replayed: bool) -> None:
        """Add a concept, whose id follows from the edit alone. It takes in its namesakes in the facet.

        Those are folded or hidden, unless a refresh has brought the concept that the user had to add.
        """
        stem, key = f"{home_facet(parent)}/{slug(label)}", search_key(label)
        namesakes = [each for each in self._index.called(label) if search_key(self._label(each)) == key]
        twins = [each for each in namesakes if self._facet(each) == self._facet(parent)]
        if stem in self._concepts and stem not in (*twins, *self._labelled):
            twins += [stem] if self._concepts[stem].state != Visibility.MERGED else []
        for other in filter(self._is_shown, [*namesakes, *twins]):
            if other in self._labelled or (not replayed and (other in twins or self._facet(other) == GENRE)):
                raise InputError(f"{label!r} is already the label of {other}. To put it elsewhere, use move.")
        ids = chain([stem], (f"{stem}-{number}" for number in count(2)))
        id_ = next(each for each in ids if each not in self._concepts or each in twins)
        for twin in twins:
            self._refuse_cycle(twin, parent, "moved under")
        self._concepts.setdefault(id_, Concept(label, ()))
        self._hidden.discard(id_)
        self._move(id_, parent)
        for twin in twins:
            if twin != id_:
                self._merge(twin, id_)
        self._give_label(id_, label)

    def _move(self, id_: str, parent: str) -> None:
        self._refuse_cycle(id_, parent, "moved under")
        if id_ in self._hidden:
            raise InputError(f"{self._label(id_)!r} is hidden by an earlier edit.")
        self._set_parents({id_: (parent,)})
        self._show(id_)
        self._show(parent)

    def _merge(self, id_: str, into: str) -> None:
        self._refuse_cycle(id_, into, "merged into")
        self._show(into)
        adopted = {
            child: tuple(dict.fromkeys(into if parent == id_ else parent for parent in self._parents[child]))
            for child in self._children.get(id_, ())
            if id_ in self._parents[child]
        }
        self._set_parents(adopted | {id_: (into,)})
        self._change(id_, state=Visibility.MERGED)
        self._hidden.discard(id_)
        self._concepts[into] = self._concepts[into].also_called(self._concepts[id_].names)
        self._index.add(into)

    def _refuse_cycle(self, id_: str, target: str, verb: str) -> None:
        if id_ in distances(self._parents, [target]):
            where = "itself" if id_ == target else f"{self._label(target)!r}, which lies below it"
            raise InputError(f"{self._label(id_)!r} cannot be {verb} {where}: that would make a cycle.")

    def _give_label(self, id_: str, label: str) -> None:
        """Make a name the label of one concept, and no longer a synonym of others."""
        for other in self._index.called(label):
            kept = (name for name in self._concepts[other].synonyms if name.casefold() != label.casefold())
            self._change(other, synonyms=tuple(kept))
        self._concepts[id_] = self._concepts[id_].relabelled(label)
        self._labelled.append(id_)
        self._index.add(id_)

    def _show(self, id_: str) -> None:
        """Unfold a concept and the headings above it, so that an edit holds however rare it becomes."""
        for each in distances(self._parents, [id_]):
            if self._concepts[each].state == Visibility.FOLDED and (
                each == id_ or self._concepts[each].heading
            ):
                self._change(each, state=Visibility.SHOWN)

    def _set_parents(self, parents: dict[str, tuple[str, ...]]) -> None:
        self._parents = self._parents | parents  # a copy, since each edit of a film keeps that of its time
        for id_, own in parents.items():
            self._change(id_, parents=own)
            for parent in own:
                self._children.setdefault(parent, []).append(id_)

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        """Each concept's children, and perhaps some former ones."""
        return inverted(self._parents)

    def _change(self, id_: str, **fields: Any) -> None:
        self._concepts[id_] = self._concepts[id_]._replace(**fields)

    def _find(self, text: str) -> str:
        """The concept that an edit names. One that was merged stands for the concept that took it in."""
        name = without_base(text, self._base)
        if id_ := self._index.get(name):
            return unmerged(self._concepts, id_)
        raise (
            InputError(f"curated has no concept {name}.")
            if _ID.fullmatch(name)
            else self._index.unknown(name)
        )

    def _find_visible(self, text: str) -> str:
        if self._is_hidden(id_ := self._find(text)):
            raise InputError(f"{self._label(id_)!r} is hidden by an earlier edit.")
        return id_

    def _is_hidden(self, id_: str) -> bool:
        """Whether every way from a concept to a root passes one that an edit has hidden."""
        reached = [] if id_ in self._hidden else [id_]
        for each in reached:
            if not (parents := self._concepts[each].parents):
                return False
            reached += [up for up in parents if up not in self._hidden and up not in reached]
        return True

    def _is_shown(self, id_: str) -> bool:
        return self._concepts[id_].state == Visibility.SHOWN and not self._is_hidden(id_)

    def _label(self, id_: str) -> str:
        return self._concepts[id_].label

    def _facet(self, id_: str) -> str:
        return facet_of(self._concepts, id_)
