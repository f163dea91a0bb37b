import csv
import io

import pytest
from hypothesis import assume, given, strategies as st

from cinetaxa.datasets import RowLocator, find_header, read_ids, read_table
from cinetaxa.datasets.reading.arrow_rows import read_rows_fast
from cinetaxa.datasets.reading.sheets import sheets
from cinetaxa.errors import InputError
from tests.datasets.folders import rows

COLUMNS = {"item": ["movie id"], "title": ["name"]}


def table(tmp_path, content):
    path = tmp_path / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, COLUMNS, required=["item", "title"])


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ('item,title\n007,"Fly, The"\nNA,Léon\n', [2, 3]),
        ('\ufeffitem,title\r\n007,"Fly, The"\r\nNA,Léon', [2, 3]),
        ('item,title\r007,"Fly, The"\rNA,Léon\r', [2, 3]),
        ("sep=;\nMovie ID;Name\n007;Fly, The\nNA;Léon\n", [3, 4]),
        ("My films\t\n\nTITLE (English)\tmovie_id\nFly, The\t007\n\t\nLéon\tNA\n", [4, 6]),
        ('item , title\n007 , "Fly, The" \n NA, Léon \n', [2, 3]),
        (',item,title,note,,\n0,007,"Fly, The",x,,\n1,NA,Léon\n', [2, 3]),
        ('item,title\n007,"Fly, The"\nitem,title\nNA,Léon\n', [2, 4]),
        ('```csv\nitem,title\n007,"Fly, The"\nNA,Léon\n```\n', [3, 4]),
        ('item,note,title\n007,"two\nlines","Fly, The"\nNA,,Léon\n', [2, 4]),
    ],
)
def test_ways_of_saving_one_table(tmp_path, content, lines):
    found = table(tmp_path, content)
    assert rows(found) == [("007", "Fly, The"), ("NA", "Léon")]
    assert found.index.tolist() == lines


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,title\n1,a\n2,Fly, The\n", "line 3: expected 2 cells, found 3"),
        ("item,title,\n2,Fly, The\n", "line 2: expected 2 cells, found 3"),
        ('item,title\n1,a\n2,"Fly\n3,b\n', "line 3: a cell is badly quoted"),
        (b"item,title\n1,\x81\x8d\n", "is not text in UTF-8, UTF-16 or Windows-1252"),
        ("item,title\n".encode("utf-16-le"), "line 1: this is not text"),
        ("\nitem,year\n", "line 2: expected a header with a column named title"),
        ("item,title,Title\n", "line 1: two columns are headed"),
        ("item,title\n1," + "x" * 2**20, "line 2: the line is over the limit"),
        ("\n", "is empty"),
    ],
    ids=range(9),
)
def test_faults_name_file_line_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        table(tmp_path, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*gone\.csv: No such file"):
        read_table(tmp_path / "gone.csv", COLUMNS, required=[])


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("007\n\n NA \n007\nFly, The\n", ["007", "NA", "Fly, The"]),
        ("movieId\n2\n1\n", ["2", "1"]),
        ("title;movieId\nAlien;2\n", ["2"]),
        ("a\nid\nb\n", ["a", "id", "b"]),
        ("", []),
    ],
)
def test_ids(tmp_path, content, ids):
    (tmp_path / "ids.txt").write_text(content)
    assert read_ids(tmp_path / "ids.txt") == ids


cells = st.text('ab0 ,;"é\n\t', max_size=4)


@given(
    st.lists(st.tuples(cells, cells), max_size=6), st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n"])
)
def test_both_readers_return_what_the_csv_module_wrote(tmp_path_factory, written, separator, end):
    # A cell whose later lines hold the separator may pass for swallowed rows, and is then refused.
    assume(not any("\n" in a + b and separator in a + b for a, b in written))
    assume(not any(" \n" in cell for row in written for cell in row))  # spaces that end a line are trimmed
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows([("item", "title"), *written])
    folder = tmp_path_factory.mktemp("t")
    careful = table(folder, text.getvalue())
    assert rows(careful) == [(a.strip(), b.strip()) for a, b in written if (a + b).strip()]
    layout = find_header([f"item{separator}title"], COLUMNS, [], "t")
    quick = read_rows_fast(sheets(folder / "t.csv")[0], layout, RowLocator("t"), {})
    assert [(a.strip(), b.strip()) for a, b in rows(quick)] == rows(careful)
    assert quick.index.tolist() == careful.index.tolist()
