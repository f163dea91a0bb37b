"""The KGAT format: text files that KGIN, KGCL and related models also read."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from cinetaxa.exports.contents import ExportContents, LoaderNote, Mask
from cinetaxa.exports.delimited import to_arrow, write_lists, write_rows
from cinetaxa.files import write_text
from cinetaxa.rdf import escape_iri
from cinetaxa.text import counted

_DEFAULT_BATCH_SIZE = 1024


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """What KGAT drops from this data."""
    contents.require_ratings()
    train = int((~contents.test_mask).sum())
    if contents.split:
        yield LoaderNote(
            "It reads no validation file, so train.txt holds the train and validation parts. "
            "To tune, load the folder validation/, whose test.txt is the validation part."
        )
    else:
        yield LoaderNote(
            f"It cannot split, so it alone gets the temporal split: {train:,} ratings in train.txt and "
            f"{contents.test_mask.sum():,} in test.txt. --split gives every format the same one."
        )
    yield LoaderNote(
        "It keeps no rating's value or time, and no weight: every rating is a positive interaction."
    )
    if beyond := len(contents.dataset.items) - 1 - np.flatnonzero(contents.ratings_per_film)[-1]:
        yield LoaderNote(f"It never ranks the {counted(beyond, 'unrated film')} at the end of the catalogue.")
    if (fewest := int(contents.parts["train"].sum()) if contents.parts else train) < _DEFAULT_BATCH_SIZE:
        yield LoaderNote(
            f"It fails on less than one batch of training data; give it --batch_size {fewest} or less."
        )


def _dataset(contents: ExportContents, folder: Path, train: Mask, test: Mask) -> None:
    write_lists(folder / "train.txt", contents.ratings(train), " ")
    write_lists(folder / "test.txt", contents.ratings(test), " ")
    write_rows(folder / "kg_final.txt", [to_arrow(contents.ids.triples[["head", "relation", "tail"]])], " ")


def _write_list(path: Path, names: list[str]) -> None:
    write_text(path, "org_id remap_id\n" + "".join(f"{name} {n}\n" for n, name in enumerate(names)))


def _token(iri: str) -> str:
    """An IRI as one token: non-ASCII spaces, at which `str.split` would cut it, are percent-encoded."""
    return "".join(quote(letter) if letter.isspace() else letter for letter in escape_iri(iri))


def write(contents: ExportContents, folder: Path) -> None:
    """Write the interactions, the knowledge graph and the four id lists."""
    _dataset(contents, folder, ~contents.test_mask, contents.test_mask)
    if contents.parts:
        _dataset(contents, folder / "validation", contents.parts["train"], contents.parts["validation"])
    ids = contents.ids
    raters = contents.dataset.ratings["user"].cat.categories.tolist()
    _write_list(folder / "user_list.txt", [quote(user, safe="") for user in raters])
    _write_list(folder / "entity_list.txt", list(map(_token, ids.entities["iri"].tolist())))
    _write_list(folder / "relation_list.txt", list(map(_token, ids.relations["iri"].tolist())))
    # The third column names the film's entity in entity_list.txt.
    films = enumerate(ids.items[["original", "iri"]].to_numpy().tolist())
    lines = "".join(f"{quote(item, safe='')} {n} {iri}\n" for n, (item, iri) in films)
    write_text(folder / "item_list.txt", f"org_id remap_id freebase_id\n{lines}")
