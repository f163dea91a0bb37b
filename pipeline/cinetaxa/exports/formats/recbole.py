"""The RecBole format: atomic files and their YAML configuration."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.exports.contents import ExportContents, LoaderNote
from cinetaxa.exports.delimited import to_arrow, write_rows
from cinetaxa.exports.sequences import sequence_lines, without_history
from cinetaxa.files import write_text
from cinetaxa.tags import genres_of
from cinetaxa.text import counted
from cinetaxa.tsv import to_tsv

HOLDS_RATINGS = True

_PARTS = {"train": "train", "validation": "valid", "test": "test"}
_KG = "head_id:token", "relation_id:token", "tail_id:token"
_LINK = "item_id:token", "entity_id:token"
_SEQUENCES = "user_id:token", "item_id_list:token_seq", "item_id:token"
_READ_AS_NAN = r"(?i)[#<-]?(n/?a( n/a)?|nan|null|none|1\.#(ind|qnan))>?"

MAX_SEQUENCE_LENGTH = 1000
_SEQUENCE_LENGTH = 50  # RecBole's default
_MOST_SEQUENCES = 2_000_000


def _sequence_length(contents: ExportContents) -> int:
    """The longest history for sequential models, or 0 if they get no files."""
    if not contents.dataset.has_timestamps:
        return 0
    if contents.sequence_length is not None:
        return contents.sequence_length
    return 0 if contents.split and len(contents.users) > _MOST_SEQUENCES else _SEQUENCE_LENGTH


def _sequence_notes(contents: ExportContents) -> Iterator[LoaderNote]:
    if not contents.dataset.has_timestamps:
        yield LoaderNote("Sequential models get no configuration, since the ratings have no order in time.")
    elif _sequence_length(contents):
        parts = contents.part_of_rating
        if parts is not None and (lost := without_history(contents.users, parts.codes)):
            yield LoaderNote(f"Sequential models lose {counted(lost, 'held-out rating')} with no history.")
    elif contents.sequence_length is None:
        yield LoaderNote(
            "Sequential models get no files, which would take over 200 bytes a rating. "
            f"Ask for them with --sequence-length {_SEQUENCE_LENGTH}."
        )


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """What RecBole drops from this data, or would without the entities that the export adds."""
    contents.require_ratings()
    if contents.name == "ml-100k":
        raise InputError("under the name ml-100k RecBole reads its own copy instead. Choose another --name.")
    links = contents.ids.items.drop(columns=["original", "iri", "title"])
    unlinked = (links == "").all(axis=1).to_numpy() & (contents.ratings_per_film > 0)
    if unlinked.any():
        saved = counted(contents.ratings_per_film[unlinked].sum(), "rating")
        yield LoaderNote(
            "Every film is an entity of its own, or RecBole would delete "
            f"{saved} on {counted(unlinked.sum(), 'unlinked film')}."
        )
    if everything := (np.bincount(contents.users) == len(contents.dataset.items)).sum():
        yield LoaderNote(
            f"Negative sampling will stop at the {counted(everything, 'user')} who rated every film."
        )
    yield from _sequence_notes(contents)
    yield LoaderNote("The graph has no weights; ancestors are skos:broader triples.")


def _protect_from_nan(texts: pd.Series) -> pd.Series:
    """Add a space to text such as `None`, which pandas would read as missing. RecBole drops the space."""
    return texts.mask(texts.str.fullmatch(_READ_AS_NAN), texts + " ")


def _films(contents: ExportContents) -> pd.DataFrame:
    films = contents.dataset.items
    genres: list[list[str]] = [[] for _ in range(len(films))]
    named = genres_of(films).str.replace(r"\s", "_", regex=True)
    for film, genre in zip(named.index.tolist(), named.tolist(), strict=True):
        genres[film].append(genre)
    return pd.DataFrame(
        {
            "item_id:token": np.arange(len(films)),
            "movie_title:token_seq": _protect_from_nan(films["title"]),
            "release_year:token": films["year"],
            "class:token_seq": _protect_from_nan(pd.Series(map(" ".join, genres), dtype="str")),
        }
    )


def write(contents: ExportContents, folder: Path) -> None:
    """Write the `.inter`, `.item`, `.kg` and `.link` files and a configuration for each kind of model."""
    name = contents.name
    files = folder / name
    inter = ["user_id:token", "item_id:token", "rating:float"]
    if contents.dataset.has_timestamps:
        inter.append("timestamp:float")
    for part, rows in contents.parts.items():
        write_rows(files / f"{name}.{_PARTS[part]}.inter", contents.ratings(rows), header=inter)
    if not contents.parts:
        write_rows(files / f"{name}.inter", contents.ratings(), header=inter)
    films = _films(contents)
    write_text(files / f"{name}.item", to_tsv(films))
    write_rows(
        files / f"{name}.kg", [to_arrow(contents.ids.triples[["head", "relation", "tail"]])], header=_KG
    )
    write_rows(
        files / f"{name}.link", [to_arrow(pd.DataFrame(dict.fromkeys(_LINK, films.index)))], header=_LINK
    )

    columns = {"inter": inter, "item": list(films), "kg": _KG, "link": _LINK}
    parts = [_PARTS[part] for part in contents.parts]
    _configure(folder / f"{name}.yaml", name, parts, columns)
    # A threshold replaces the ratings with labels, so the other models must not get it.
    threshold = f"threshold: {{rating: {contents.dataset.scale.relevant_from:g}}}"
    _configure(folder / f"{name}-context.yaml", name, parts, columns, threshold)
    if length := _sequence_length(contents):
        _write_sequential(contents, folder, columns, length)


def _write_sequential(
    contents: ExportContents, folder: Path, columns: Mapping[str, Sequence[str]], length: int
) -> None:
    """Write the sequences of a frozen split. RecBole makes its own only when it splits the data itself."""
    name = contents.name
    parts = [f"{_PARTS[part]}-sequences" for part in contents.parts]
    settings = [
        f"MAX_ITEM_LIST_LENGTH: {length}",
        "train_neg_sample_args: ~  # the cross-entropy loss takes none",
    ]
    if (part_of_rating := contents.part_of_rating) is not None:
        for code, part in enumerate(parts):
            with (folder / name / f"{name}.{part}.inter").open("wb") as out:
                out.write("\t".join(_SEQUENCES).encode() + b"\n")
                out.writelines(
                    sequence_lines(contents.users, contents.items, part_of_rating.codes, code, length)
                )
        columns = {**columns, "inter": _SEQUENCES}
        settings.append("alias_of_item_id: [item_id_list]")
    _configure(folder / f"{name}-sequential.yaml", name, parts, columns, *settings)


def _configure(
    file: Path, name: str, parts: Sequence[str], columns: Mapping[str, Sequence[str]], *settings: str
) -> None:
    lines = [
        "# RecBole takes data_path from the folder that it is started in. It must lead to this file's.",
        "data_path: .",
        f"dataset: {json.dumps(name)}",
        "encoding: utf-8",
        *([f"benchmark_filename: [{', '.join(parts)}]"] if parts else []),
        "load_col:",
        *(
            f"  {kind}: [{', '.join(cell.partition(':')[0] for cell in cells)}]"
            for kind, cells in columns.items()
        ),
        *settings,
    ]
    write_text(file, "\n".join([*lines, ""]))
