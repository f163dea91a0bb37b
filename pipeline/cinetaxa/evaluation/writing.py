"""The files that an evaluation writes: a split's parts, models' lists, and results."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cinetaxa.errors import InputError
from cinetaxa.evaluation.metrics import checked_metrics
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.splits import PARTS, Split
from cinetaxa.evaluation.text import evaluation_text
from cinetaxa.evaluation.typesetting import paper_tables
from cinetaxa.files import atomic_file, to_json, write_text
from cinetaxa.parallel import spans
from cinetaxa.tables import TABLE_FORMATS, file_format, write_table
from cinetaxa.tsv import to_tsv

RESULT_FORMATS = ("txt", *TABLE_FORMATS)

_SPLIT_COLUMNS = ["user", "item", "rating", "timestamp"]
_BLOCK_ROWS = 1 << 18


def split_files(folder: str | PathLike[str]) -> dict[str, Path]:
    """The file of each part of a split."""
    return {part: Path(folder).expanduser() / f"{part}.tsv" for part in PARTS}


def write_split(split: Split, folder: str | PathLike[str]) -> dict[str, Path]:
    """Write `train.tsv`, `validation.tsv` and `test.tsv` with the data's own ids, and return their paths.

    Only files of an earlier split are replaced, and only once all three new ones are whole.
    """
    files = split_files(folder)
    header = ("\t".join(_SPLIT_COLUMNS) + "\n").encode()
    for file in filter(Path.exists, files.values()):
        with file.open("rb") as stream:
            if stream.readline(len(header)) != header or not all(map(Path.exists, files.values())):
                raise InputError(
                    f"{file} is not part of an earlier split, and would be lost. Name another folder."
                )
    parts = split.parts()
    with ExitStack() as stack:
        for part, file in files.items():
            with stack.enter_context(atomic_file(file)).open("wb") as out:
                out.write(header)
                out.writelines(_rating_lines(split.whole.ratings, np.flatnonzero(parts == part)))
    return files


def _rating_lines(ratings: pd.DataFrame, rows: np.ndarray) -> Iterator[pa.Buffer]:
    """Some rows as `to_tsv` writes them, in blocks. Only distinct values go through it, since it is slow."""

    def cells(values: pd.Index) -> pa.Array:
        return pa.array(to_tsv(values.to_frame()).split("\n")[1:], pa.string())

    users, items = (ratings[name].array for name in ("user", "item"))
    user_cells, item_cells = cells(users.categories), cells(items.categories)
    for block in (rows[span] for span in spans(len(rows), _BLOCK_ROWS)):
        codes, stars = pd.factorize(ratings["rating"].to_numpy()[block])
        lines = pc.binary_join_element_wise(
            user_cells.take(users.codes[block]),
            item_cells.take(items.codes[block]),
            cells(pd.Index(stars)).take(codes),
            pc.cast(ratings["timestamp"].to_numpy()[block], pa.string()),
            "\t",
        )
        yield pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()
        yield b"\n"


def list_files(evaluation: Evaluation, folder: str | PathLike[str]) -> dict[Path, pd.DataFrame]:
    """Each model's lists as `user item rank`, by the name of a file in `folder` that is made of its label."""
    files: dict[Path, pd.DataFrame] = {}
    groups = () if evaluation.lists is None else evaluation.lists.groupby(["ranked", "model"], sort=False)
    for (ranking, label), rows in groups:
        stem = re.sub(r"[^\w.,=+-]", "_", label)[:150] + ("-held-out" if ranking == "held-out" else "")
        file = Path(folder).expanduser() / f"{stem}.tsv"
        if file in files:
            file = file.with_stem(f"{stem}-{len(files)}")
        files[file] = rows[["user", "item", "rank"]]
    return files


def write_results(
    evaluation: Evaluation, path: str | PathLike[str], metrics: str | Sequence[str] = ()
) -> None:
    """Write results in the format that the extension names.

    `.tex` and `.md` get a paper's table of `metrics`, `.txt` the text of the command, `.json` all of
    `to_dict()`, and `.tsv`, `.csv`, `.jsonl` and `.parquet` a row for each model, metric and cut-off.
    """
    file = Path(path).expanduser()
    form = file_format(file, RESULT_FORMATS)
    metrics = checked_metrics(metrics) or evaluation.about.get("metrics", ())
    if form == "txt":
        write_text(file, evaluation_text(evaluation, *metrics) + "\n")
    elif form == "json":
        write_text(file, to_json(evaluation.to_dict()))
    elif form in ("tex", "md"):
        write_text(file, paper_tables(evaluation, form, metrics))
    else:
        write_table(pd.concat([evaluation.table, evaluation.groups], ignore_index=True), file)
