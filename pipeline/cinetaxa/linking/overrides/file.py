"""Reading and editing the file of link overrides, which outlives every refresh."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from filelock import FileLock

from cinetaxa.datasets import CATALOGUE_COLUMNS, read_table
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.linking.overrides import decisions
from cinetaxa.linking.reading.catalogue import film_from_title, has_title
from cinetaxa.linking.reading.iri_rules import IriRules, is_full_iri
from cinetaxa.linking.reading.mapping_file import iri_headings, normalise_rows
from cinetaxa.rdf import is_absolute
from cinetaxa.taxonomy import Recipe
from cinetaxa.tsv import to_tsv

_NEVER = ("never", "never link", "never-link", "never_link")


class Override(NamedTuple):
    """A user's decision to `link` a film to an IRI, or `never` to: one line of the file.

    `never` without an IRI keeps the film unlinked. An empty source means the IRI's source, or all.
    """

    item: str
    action: str
    iri: str = ""
    source: str = ""
    title: str = ""
    note: str = ""


def read_overrides(path: Path, *recipes: Recipe) -> dict[int, Override]:
    """The overrides by line number, from a table of them or a filled-in review. A missing file holds none.

    IRIs are read by the rules of `recipes` and of the bundled recipes.
    """
    if not path.exists() or not path.stat().st_size:
        return {}
    rules = IriRules(*recipes)
    columns = {
        "item": CATALOGUE_COLUMNS["item"],
        "action": (),
        "iri": iri_headings(rules),
        "source": ("source", "to", "recipe"),
        "title": ("title",),
        "note": ("note", "comment"),
        **dict.fromkeys(decisions.COLUMNS, ()),
    }
    rows = read_table(path, columns, required=["item"])
    if is_review := "decision" in rows:
        rows = decisions.decided_rows(rows)
    elif {"status", "reason"} <= set(rows) and "action" not in rows:
        raise InputError(f"{path} is a review without its column `decision`, so it decides nothing.")
    elif "iri" not in rows and "action" not in rows:
        raise InputError(f"{path} needs a column `iri` or `action` beside `item`.")
    rows = normalise_rows(rows.reindex(columns=list(columns), fill_value=""), path)
    overrides = {}
    for line, row in zip(rows.index.tolist(), rows.to_dict("records"), strict=True):
        try:
            override = Override(*(row[column].strip() for column in Override._fields))
            if is_review:
                action, iri = decisions.read_decision(row["decision"], override.iri, row["rivals"], rules)
                override = override._replace(action=action, iri=iri)
            overrides[line] = _normalise(override, rules)
        except InputError as error:
            raise InputError.at(path, line, str(error)) from None
    return overrides


def _normalise(override: Override, rules: IriRules) -> Override:
    """The override with its action, IRI and source in canonical form. A faulty one raises `InputError`."""
    action, iri = override.action.lower(), rules.canonical(override.iri)
    if not action and iri.lower() in _NEVER:
        action, iri = "never", ""
    action = "never" if action in _NEVER else action or "link"
    if not override.item:
        raise InputError("the item is missing.")
    if action not in ("link", "never"):
        raise InputError(f"the action is {override.action!r}; write link or never.")
    if action == "link" and not iri:
        raise InputError("give the IRI to link to, or the action never.")
    if iri and not is_absolute(iri):  # a prefix may be that of a recipe which is not at hand
        raise _not_an_iri(override.iri)
    return override._replace(action=action, iri=iri, source=override.source.lower())


def _not_an_iri(text: str) -> InputError:
    return InputError(f"{text!r} is not an IRI, such as http://dbpedia.org/resource/Alien_(film).")


def scope(override: Override, rules: IriRules) -> str:
    """The source that an override is for; empty if it is for all."""
    return override.source or rules.source_of(override.iri)


def set_overrides(path: Path, overrides: Iterable[Override], *recipes: Recipe) -> None:
    """Add overrides to the file, each in place of those that it contradicts. If one is faulty, none is added.

    The action `unset` only removes: the item's overrides in the given source, or in all. IRIs are read
    by the rules of `recipes` and of the bundled recipes.
    """
    rules = IriRules(*recipes)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        kept = list(read_overrides(path, *recipes).values())
        header = "\t".join(Override._fields).encode()
        if path.exists() and path.read_bytes().removeprefix(BOM_UTF8).splitlines()[:1] not in ([], [header]):
            raise InputError(f"{path} has a layout of its own, which rewriting would lose. Edit it by hand.")
        for given in overrides:
            unset = given.action == "unset"
            new = given._replace(source=given.source.lower()) if unset else _normalise(given, rules)
            if new.iri and not is_full_iri(new.iri):
                raise _not_an_iri(given.iri)
            old, kept = kept, [other for other in kept if not _replaces(new, other, rules)]
            if not unset:
                kept.append(new)
            elif len(kept) == len(old):
                raise InputError(f"{path} has no such override for item {new.item!r}.")
        write_text(path, to_tsv(pd.DataFrame(kept, columns=Override._fields, dtype="str")))


def _replaces(new: Override, old: Override, rules: IriRules) -> bool:
    """Whether a new override contradicts or repeats an old one."""
    if old.item not in (new.item, new.title) or scope(new, rules) not in ("", scope(old, rules)):
        return False
    if new.title and old.title and not has_title(film_from_title(new.item, new.title), old.title):
        return False  # the same id in another edition
    bars_a_page = [override.action == "never" and bool(override.iri) for override in (new, old)]
    return new.iri == old.iri or not new.iri or not any(bars_a_page)
