import io
import os
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from cinetaxa.files import atomic_file, write_text
from cinetaxa.text import one_line
from cinetaxa.tsv import to_tsv, unmark


def test_formulas_become_text_and_numbers_stay_numbers():
    table = pd.DataFrame(
        {"tag": ["=1+1", "@SUM(1)", "+1 (2013)", "-30-", "-5", "007", "NA", "@home"], "weight": -0.5}
    )
    assert to_tsv(table).split()[2::2][:2] == ["'=1+1", "'@SUM(1)"]
    cells = [line.split("\t") for line in to_tsv(table).splitlines()[3:]]
    assert cells == [[tag, "-0.5"] for tag in ("'+1 (2013)", "'-30-", "-5", "007", "NA", "@home")]


@given(st.lists(st.text('ab(=+-@\t\n\r"é\x1b\x9b 1', min_size=1), min_size=1))
def test_each_row_is_one_line_and_reads_back(cells):
    text = to_tsv(pd.DataFrame({"n": range(len(cells)), "cell": cells}))
    assert text.count("\n") == len(cells) + 1
    back = pd.read_csv(io.StringIO(text), sep="\t", dtype=str, keep_default_na=False)["cell"]
    assert unmark(back).tolist() == [one_line(cell) for cell in cells]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_text(tmp_path / "file", "old")
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "file") as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_results_are_utf_8_under_any_locale(tmp_path):
    (tmp_path / "tags.csv").write_text("user,item,tag\nann,Alien,space\n")
    (tmp_path / "new.csv").write_text("item,tag,weight\nCäsar,space,1\n", encoding="utf-8")
    command = ["tags", "rank", "--taggings", "tags.csv", "--candidates", "new.csv", "--user", "ann"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output(
        [sys.executable, "-m", "cinetaxa", *command], cwd=tmp_path, env=environment
    )
    assert "Cäsar".encode() in output
