"""The KGAT format: text files that KGIN, KGCL and related models also read."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from cinetaxa.errors import InputError
from cinetaxa.exports.contents import ExportContents, LoaderNote, Mask
from cinetaxa.exports.delimited import to_arrow, write_lists, write_rows
from cinetaxa.files import write_text
from cinetaxa.rdf import escape_iri
from cinetaxa.text import counted

HOLDS_RATINGS = True

# The loaders' defaults.
_BATCH_SIZE, _KG_BATCH_SIZE, _LONGEST_LIST = 1024, 2048, 100


def _datasets(contents: ExportContents) -> dict[str, tuple[Mask, Mask]]:
    """The training and test ratings of each folder, without the test users who have no training rating."""
    pairs = {"": (~contents.test_mask, contents.test_mask)}
    if contents.parts:
        pairs["validation"] = contents.parts["train"], contents.parts["validation"]
    for name, (train, test) in pairs.items():
        trained = np.bincount(contents.users[train], minlength=len(contents.ids.users)) > 0
        pairs[name] = train, test & trained[contents.users]
    return pairs


def _arguments(contents: ExportContents, train: Mask, test: Mask) -> dict[str, str]:
    """The command-line arguments that each implementation needs for a dataset, by the name of their file.

    Both draw a batch of distinct users and one of distinct heads, and fail if there are too few. The original
    derives the second batch's size from the first's.
    """
    users, ratings = int(np.count_nonzero(np.bincount(contents.users[train]))), int(train.sum())
    heads, triples = users + len(contents.ids.entities), len(contents.ids.triples)
    largest = min(users, _BATCH_SIZE)
    batch = next((size for size in range(largest, 1, -1) if triples // (ratings // size) <= heads), 1)
    pytorch = f"--use_pretrain 0 --cf_batch_size {largest} --kg_batch_size {min(heads, _KG_BATCH_SIZE)}"
    if (films := contents.items[train | test].max() + 1) < _LONGEST_LIST:
        pytorch += f" --Ks [{min(films, 20)}]"
    return {"kgat": f"--batch_size {batch}", "kgat-pytorch": pytorch}


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """What KGAT drops from this data, and the arguments that it needs."""
    contents.require_ratings()
    datasets = _datasets(contents)
    train, test = datasets[""]
    if not test.any():
        raise InputError("no user of the test part has a training rating.")
    if contents.split:
        yield LoaderNote(
            "It reads no validation file, so train.txt holds the train and validation parts. "
            "To tune, load the folder validation/, whose test.txt is the validation part."
        )
    else:
        yield LoaderNote(
            f"It cannot split, so it alone gets the temporal split: {train.sum():,} ratings in train.txt and "
            f"{test.sum():,} in test.txt. --split gives every format the same one."
        )
    held = {"": contents.test_mask, **contents.parts}
    for name, (_, kept) in datasets.items():
        if lost := int(held[name].sum() - kept.sum()):
            yield LoaderNote(
                f"{Path(name, 'test.txt').as_posix()} leaves out {counted(lost, 'rating')} by users with no "
                "training rating, on whom KGAT-pytorch fails.",
                0 if name else lost,  # the validation part is whole in the main train.txt
            )
    yield LoaderNote(
        "It keeps no rating's value or time, and no weight: every rating is a positive interaction."
    )
    if beyond := len(contents.dataset.items) - 1 - np.flatnonzero(contents.ratings_per_film)[-1]:
        yield LoaderNote(f"It never ranks the {counted(beyond, 'unrated film')} at the end of the catalogue.")
    needed = _arguments(contents, train, test)
    yield LoaderNote(
        f"A batch must not be larger than the number of users. Give KGAT {needed['kgat']}, and KGAT-pytorch "
        f"{needed['kgat-pytorch']}, as in the .args files."
    )


def _dataset(contents: ExportContents, folder: Path, train: Mask, test: Mask) -> None:
    write_lists(folder / "train.txt", contents.ratings(train), " ")
    write_lists(folder / "test.txt", contents.ratings(test), " ")
    write_rows(folder / "kg_final.txt", [to_arrow(contents.ids.triples[["head", "relation", "tail"]])], " ")
    for name, arguments in _arguments(contents, train, test).items():
        write_text(folder / f"{name}.args", f"{arguments}\n")


def _write_list(path: Path, names: list[str]) -> None:
    write_text(path, "org_id remap_id\n" + "".join(f"{name} {n}\n" for n, name in enumerate(names)))


def _token(iri: str) -> str:
    """An IRI as one token: non-ASCII spaces, at which `str.split` would cut it, are percent-encoded."""
    return "".join(quote(letter) if letter.isspace() else letter for letter in escape_iri(iri))


def write(contents: ExportContents, folder: Path) -> None:
    """Write the interactions, the knowledge graph and the four id lists."""
    for name, (train, test) in _datasets(contents).items():
        _dataset(contents, folder / name, train, test)
    ids = contents.ids
    raters = contents.dataset.ratings["user"].cat.categories.tolist()
    _write_list(folder / "user_list.txt", [quote(user, safe="") for user in raters])
    _write_list(folder / "entity_list.txt", list(map(_token, ids.entities["iri"].tolist())))
    _write_list(folder / "relation_list.txt", list(map(_token, ids.relations["iri"].tolist())))
    # The third column names the film's entity in entity_list.txt.
    films = enumerate(ids.items[["original", "iri"]].to_numpy().tolist())
    lines = "".join(f"{quote(item, safe='')} {n} {iri}\n" for n, (item, iri) in films)
    write_text(folder / "item_list.txt", f"org_id remap_id freebase_id\n{lines}")
