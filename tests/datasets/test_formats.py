"""One table in every encoding, packing and format, and layouts that `dataset.toml` describes."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from cinetaxa.datasets import data_files, read_table
from cinetaxa.datasets.reading import unpacking
from cinetaxa.errors import InputError
from cinetaxa.text import decode
from tests.datasets.folders import load, read, rows, write

FILMS = pd.DataFrame({"id": [1, 2], "title": ['Léon – "Der Profi"', "8½"], "year": [1994, None]})
TEXT = FILMS.to_csv(index=False)


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("any.csv", content)
    return packed.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("any.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def workbook(**sheets):
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return book.getvalue()


FORMS = {
    **{name: TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "cp1252", "utf-16")},
    "utf-16-be": ("\ufeff" + TEXT).encode("utf-16-be"),
    **{packer.__name__: packer.compress(TEXT.encode("cp1252")) for packer in (gzip, bz2, lzma)},
    "zstd": pa.compress(TEXT.encode(), "zstd", asbytes=True),
    "zip": zipped(TEXT),
    "tar.gz": tarred(TEXT.encode()),
    "xlsx": workbook(Notes=pd.DataFrame({"Films": ["as of May"]}), List=FILMS),
    "parquet": FILMS.set_index("id").to_parquet(),
    "json": FILMS.to_json(orient="records").encode(),
    "jsonl.gz": gzip.compress(FILMS.to_json(orient="records", lines=True).encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_films_whatever_the_name(tmp_path, form):
    found = read(write(tmp_path, list_csv=FORMS[form]) / "list.csv").items
    assert rows(found[["item", "title"]]) == [("1", 'Léon – "Der Profi" (1994)'), ("2", "8½")]


@pytest.mark.parametrize("form", ["gzip", "bz2", "lzma", "zstd", "zip", "xlsx", "parquet", "json"])
def test_a_file_that_broke_off_is_refused(tmp_path, form):
    with pytest.raises(InputError, match=r"list\.csv"):
        read(write(tmp_path, list_csv=FORMS[form][:-12]) / "list.csv")


def test_unpacking_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="the limit"):
        read_table(write(tmp_path, t_gz=gzip.compress(b"a\n" * 1000)) / "t.gz", {"a": ()}, required=[])


@pytest.mark.parametrize("text", ["1,8½", "id\n1,Ω\nx\xa0y\n", "★★★½", ""])
def test_short_utf8_stays_utf8(text):
    assert decode(text.encode(), "t") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_down_a_long_file(tmp_path, encoding):
    text = "user,item,rating\n" + "".join(f"{user},1,4\n" for user in range(9000)) + "Zoë,2,5\n"
    assert rows(load(tmp_path, ratings_csv=text.encode(encoding)).ratings)[9000:] == [("Zoë", "2", 5, 0)]


def test_typed_columns_keep_their_values(tmp_path):
    ratings = pd.DataFrame(
        {"user": 1.2e11, "item": [1], "rating": 4.5, "time": pd.Timestamp("2020-01-31 12:00")}
    )
    films = pd.DataFrame({"id": [1], "title": 1917, "genres": [["War", "Drama"]]})
    for name, content in ("ratings_parquet", ratings.to_parquet()), ("ratings_xlsx", workbook(a=ratings)):
        dataset = read(write(tmp_path / name, movies_parquet=films.to_parquet(), **{name: content}))
        assert rows(dataset.ratings) == [("120000000000", "1", 4.5, 1580472000)]
        assert rows(dataset.items[["title", "genres"]]) == [("1917", "War|Drama")]


def test_any_layout_can_be_named(tmp_path):
    shop = workbook(
        Filme=pd.DataFrame({"Nr": ["A", "B"], "Name": "x", "Bezeichnung": ["Heat", "Up"], "Preis": 3}),
        Kunden=pd.DataFrame({"Kunde": ["k"]}),
    )
    statement = """
        [films]
        file = "shop.xlsx"
        item = "Nr"
        title = "Bezeichnung"
        [ratings]
        file = "log.txt"
        item = 1
        user = 2
        rating = 4
    """
    write(tmp_path, shop_xlsx=shop, log_txt="A;k;x;5\nB;k;y;2\n", other_csv="", dataset_toml=statement)
    dataset = read(tmp_path)
    assert dataset.items["title"].tolist() == ["Heat", "Up"]
    assert rows(dataset.ratings) == [("k", "A", 5, 0), ("k", "B", 2, 0)]
    assert dataset.unread == {
        "shop.xlsx, sheet Filme": ("Name", "Preis"),
        "shop.xlsx, sheet Kunden": (),
        "other.csv": (),
    }
    assert {file.name for file in data_files(tmp_path, downloads=tmp_path)} == set(dataset.checksums)
    for path in "shop.xlsx", "dataset.toml":
        assert rows(read(tmp_path / path).ratings) == rows(dataset.ratings)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('films.file = "gone.csv"', "names the file 'gone.csv', which is not there"),
        ('films.year = "Baujahr"', "a column named Baujahr; found 'movieId'"),
        ('films.titel = "title"', "has no key titel. Known: file, sheet, item"),
        ('films.sheet = "A"', "has no sheet 'A'"),
        ("films.title = 9", "not among the first row's 1 to 3"),
        ("films.title = 1.5", "dataset.toml: films.title"),
    ],
)
def test_a_wrong_statement_is_named(tmp_path, statement, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, dataset_toml=statement)


GOOD = "id,overview,release_date,title\n1,Plot.,1961-01-01,One\n2,Plot.,1962-01-01,Two\n"


def test_a_bad_year_or_a_split_row_costs_no_film(tmp_path):
    dataset = load(tmp_path, movies_csv=GOOD + "3,Plot.,PG,Three\n4,It breaks\n off.,2001-01-01,Four\n")
    assert rows(dataset.items[["title", "description"]])[2:] == [
        ("Three", "Plot."),
        ("Four (2001)", "It breaks off."),
    ]
    assert sorted(dataset.skipped["line"]) == [4, 5]


@pytest.mark.parametrize(
    "row", ["3,a,b,c,d", "3,Plot.,2001-01-01,", "2,Other.,2001-01-01,Three", '3,"a" b,,c']
)
def test_a_row_that_cannot_be_read_is_an_error_until_it_is_to_be_skipped(tmp_path, row):
    with pytest.raises(InputError, match=r'line 4: .*bad_rows = "skip"'):
        load(tmp_path, movies_csv=GOOD + row + "\n5,,,Five\n")
    dataset = read(write(tmp_path, dataset_toml='bad_rows = "skip"') / "movies.csv")
    assert (dataset.items["item"].tolist(), dataset.skipped["line"].tolist()) == (["1", "2", "5"], [4])


def test_an_open_quote_in_the_genres_swallows_no_films(tmp_path):
    with pytest.raises(InputError, match="line 2: a quoted cell runs into the rows below it, to line 4"):
        load(tmp_path, movies_csv='title,genres\nAlien,"Horror\nHeat,Crime\nUp,Family"\n')


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("title\nLéon\n".encode("cp1252") + "Amélie\n".encode(), (2, 3)),
        ("title\rZoë\r".encode("cp1252") + "Mureș\r".encode(), (2, 3)),
        ("title\n千と千尋\n".encode() + b"L\xe9on\n", (3, 2)),
        ("title\nLéon\n".encode("mac_roman"), (2, 2)),
        ("title\nСталкер\n".encode("cp1251"), (2, 2)),
    ],
)
def test_text_that_would_be_garbled_is_refused(content, lines):
    with pytest.raises(InputError, match="line {} is not UTF-8, and line {} is not Windows".format(*lines)):
        decode(content, "t")


def test_western_punctuation_is_not_taken_for_garbling():
    text = "“CAFÉ”, «\xa0été\xa0», Gruß…, São João, Þórður, ÄITI, 8½"
    assert decode(text.encode("cp1252"), "t") == text


def test_a_workbook_with_a_sheet_for_each_table(tmp_path):
    ratings = pd.DataFrame({"user": ["a"], "movieId": 2, "title": "8½", "rating": 4})
    book = workbook(Ratings=ratings, Movies=FILMS, Links=pd.DataFrame({"See also": ["x"]}))
    dataset = read(write(tmp_path, all_xlsx=book) / "all.xlsx")
    assert (len(dataset.items), rows(dataset.ratings)) == (2, [("a", "2", 4, 0)])
    assert dataset.unread == {"all.xlsx, sheet Links": (), "all.xlsx, sheet Ratings": ("title",)}
