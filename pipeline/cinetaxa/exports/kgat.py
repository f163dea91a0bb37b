"""The text files of KGAT, which KGIN, KGCL and their kin read too."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from cinetaxa.exports.bundle import Bundle, Mask, Note
from cinetaxa.exports.lines import arrow, write_lists, write_rows
from cinetaxa.files import write_text
from cinetaxa.rdf import iri_term
from cinetaxa.text import counted

_BATCH = 1024


def notes(bundle: Bundle) -> Iterator[Note]:
    bundle.need_ratings()
    train = int((~bundle.tested).sum())
    if bundle.split:
        yield Note(
            "It reads no validation file, so train.txt holds the train and validation parts. "
            "To tune, load the folder validation/, whose test.txt is the validation part."
        )
    else:
        yield Note(
            f"It cannot split, so it alone gets the temporal split: {train:,} ratings in train.txt and "
            f"{bundle.tested.sum():,} in test.txt. --split gives every format the same one."
        )
    yield Note("It keeps no rating's value or time, and no weight: every rating is a positive interaction.")
    if beyond := len(bundle.dataset.items) - 1 - np.flatnonzero(bundle.per_film)[-1]:
        yield Note(f"It never ranks the {counted(beyond, 'unrated film')} at the end of the catalogue.")
    if (fewest := int(bundle.parts["train"].sum()) if bundle.parts else train) < _BATCH:
        yield Note(
            f"It fails on less than one batch of training data; give it --batch_size {fewest} or less."
        )


def _dataset(bundle: Bundle, folder: Path, train: Mask, test: Mask) -> None:
    write_lists(folder / "train.txt", bundle.ratings(train), " ")
    write_lists(folder / "test.txt", bundle.ratings(test), " ")
    write_rows(folder / "kg_final.txt", [arrow(bundle.ids.triples[["head", "relation", "tail"]])], " ")


def _write_list(path: Path, names: list[str]) -> None:
    write_text(path, "org_id remap_id\n" + "".join(f"{name} {n}\n" for n, name in enumerate(names)))


def _word(iri: str) -> str:
    """An IRI may hold spaces of other scripts, at which `str.split` would cut it."""
    return "".join(quote(letter) if letter.isspace() else letter for letter in iri_term(iri)[1:-1])


def write(bundle: Bundle, folder: Path) -> None:
    _dataset(bundle, folder, ~bundle.tested, bundle.tested)
    if bundle.parts:
        _dataset(bundle, folder / "validation", bundle.parts["train"], bundle.parts["validation"])
    ids = bundle.ids
    raters = bundle.dataset.ratings["user"].cat.categories.tolist()
    _write_list(folder / "user_list.txt", [quote(user, safe="") for user in raters])
    _write_list(folder / "entity_list.txt", list(map(_word, ids.entities["iri"].tolist())))
    _write_list(folder / "relation_list.txt", list(map(_word, ids.relations["iri"].tolist())))
    # The third column names the film's entity in entity_list.txt.
    films = enumerate(ids.items[["original", "iri"]].to_numpy().tolist())
    lines = "".join(f"{quote(item, safe='')} {n} {iri}\n" for n, (item, iri) in films)
    write_text(folder / "item_list.txt", f"org_id remap_id freebase_id\n{lines}")
