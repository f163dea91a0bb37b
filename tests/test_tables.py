import json
from pathlib import Path

import pandas as pd
import pytest

from cinetaxa.errors import InputError
from cinetaxa.tables import TABLE_FORMATS, file_format, table_text, write_table

TABLE = pd.DataFrame({"title": ['Good, "Bad"', "Amélie"], "rank": [1, 2], "score": [-0.5, None]})
READERS = {
    "tsv": lambda file: pd.read_csv(file, sep="\t"),
    "txt": lambda file: pd.read_csv(file, sep="\t"),
    "CSV": pd.read_csv,
    "json": lambda file: pd.DataFrame(json.loads(file.read_bytes())),
    "jsonl": lambda file: pd.read_json(file, lines=True),
    "parquet": pd.read_parquet,
}


@pytest.mark.parametrize("extension", READERS)
def test_a_file_is_what_its_extension_says(tmp_path, extension):
    write_table(TABLE, file := tmp_path / f"table.{extension}")
    pd.testing.assert_frame_equal(READERS[extension](file), TABLE)


@pytest.mark.parametrize("name", ["a.xlsx", "a.tsv.gz", "a.html", "a.pdf", "a.7z", "a.ttl"])
def test_other_promises_are_refused_and_nothing_is_written(tmp_path, name):
    with pytest.raises(InputError, match=r"cannot be written as .* \.tex or \.parquet"):
        write_table(TABLE, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["/dev/stdout", "lists", "lists.2027-01-04", "a.out"])
def test_a_name_that_promises_nothing_gets_the_first_format(name):
    assert file_format(Path(name), TABLE_FORMATS) == "tsv"
    assert file_format(Path(name), ["json"]) == "json"


def test_text_stays_text():
    table = pd.DataFrame({"a_b": ["=1+1", "[x] \\input{y} 5% |\nz"], "n": [-1.5, None]})
    assert table_text(table, "csv").splitlines()[1] == "'=1+1,-1.5"
    assert table_text(table, "md").splitlines() == [
        r"| a\_b | n |",
        "| --- | ---: |",
        "| =1+1 | -1.5 |",
        r"| \[x\] \\input{y} 5% \| z |  |",
    ]
    assert r"{[}x] \textbackslash{}input\{y\} 5\% \textbar{} z &  \\" in table_text(table, "tex").splitlines()


def test_a_latex_listing_breaks_across_pages_and_repeats_its_header():
    assert table_text(pd.DataFrame({"title": ["Alien"], "year": [1979]}), "tex").splitlines() == [
        r"% Needs \usepackage{booktabs,longtable}.",
        r"\begin{longtable}{lr}",
        r"\toprule",
        r"title & year \\",
        r"\midrule",
        r"\endhead",
        r"Alien & 1979 \\",
        r"\bottomrule",
        r"\end{longtable}",
    ]
