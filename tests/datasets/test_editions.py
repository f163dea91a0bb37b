import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from cinetaxa.datasets import EDITIONS, Scale, data_files
from cinetaxa.datasets.editions import recognise
from cinetaxa.errors import InputError
from tests.datasets.folders import MOVIES, read, rows, write

OLD = "1::Toy Story (1995)::Animation|Children's\n73::Misérables, Les (1995)::Drama\n"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig"])
def test_ml_1m_as_published_and_saved_again(tmp_path, encoding):
    dataset = read(write(tmp_path, movies_dat=OLD.encode(encoding), ratings_dat="1::73::4::978300760\r\n"))
    assert (dataset.edition, dataset.scale) == ("ml-1m", Scale(1, 5))
    assert dataset.items["title"].tolist() == ["Toy Story (1995)", "Misérables, Les (1995)"]
    assert rows(dataset.ratings) == [("1", "73", 4, 978300760)]


def test_ml_1m_with_one_more_film_keeps_its_accents(tmp_path):
    dataset = read(write(tmp_path, movies_dat=(OLD + "99999::Amélie (2001)::Comedy\n").encode("latin-1")))
    assert dataset.items["title"].tolist()[1:] == ["Misérables, Les (1995)", "Amélie (2001)"]


def test_a_line_in_another_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match=r"movies\.dat .*line 3 is not UTF-8"):
        read(write(tmp_path, movies_dat=OLD.encode() + b"65133::Caf\xe9 (1999)::Comedy\n"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1::73::6::978300760", "outside 1 to 5"),
        ("1::73::x::978300760", "'x' is not a number"),
        ("1::73::nan::978300760", "the rating is empty"),
        ("1::73::::978300760", "the rating is empty"),
        ("::73::4::978300760", "the user id is empty"),
        ("1::73::4", "expected 4 cells, found 3"),
        ("1:5:73::4::978300760", "expected 4 cells, found 3"),
    ],
)
def test_faults_in_a_headless_file(tmp_path, line, message):
    write(tmp_path, movies_dat=OLD, ratings_dat=f"1::1::4::978300760\n\n{line}\n2::1::4::978300760\n")
    with pytest.raises(InputError, match=rf"ratings\.dat, line 3: .*{message}"):
        read(tmp_path)


def catalogue(films, last_id):
    return {str(item): "" for item in [*range(3000, 3000 + films - 2), last_id]} | {"1": "Toy Story (1995)"}


@pytest.mark.parametrize("name", ["ml-10m", "ml-20m", "ml-25m", "ml-32m", "ml-latest", "ml-latest-small"])
def test_editions_are_known_by_content(name):
    edition = EDITIONS[name]
    assert recognise(edition.catalogue, catalogue(edition.films, edition.last_id), "ml-1m") is edition
    assert recognise(edition.catalogue, catalogue(edition.films - 500, edition.last_id), "") is edition


@pytest.mark.parametrize("name", ["ml-1m", "ml-10m", "ml-20m", "ml-25m", "ml-32m", "ml-latest-small"])
def test_an_edition_stays_itself_when_films_are_added(name):
    edition = EDITIONS[name]
    films = {str(edition.last_id - back): "" for back in range(edition.films - 9)}
    films |= {"1": "Toy Story", "2": "Jumanji", "50": "Usual Suspects", "260": "Star Wars", "2571": "Matrix"}

    def grown(by, label):
        return recognise(edition.catalogue, films | {str(10**6 + new): "" for new in range(by)}, label)

    assert grown(6, "today") is grown(edition.films // 5, "") is grown(2 * edition.films, name) is edition
    assert grown(2 * edition.films, "today") is None


def test_other_films_of_about_an_editions_number_do_not_get_its_licence():
    assert recognise("movies.csv", catalogue(11_000, 65_133), "data") is None


def test_a_small_part_needs_a_label_and_other_films_are_no_edition():
    part = catalogue(50, 9000)
    assert recognise("movies.csv", part, "data") is None
    assert recognise("movies.csv", part, "This dataset (ml-25m) describes").name == "ml-25m"
    assert recognise("movies.dat", part, "ml-1m").name == "ml-10m"
    assert recognise("movies.csv", {"1": "Alien (1979)"}, "ml-25m") is None


def test_a_zip_with_a_nested_folder(tmp_path):
    path = tmp_path / "films.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/a/movies.dat", b"\0")
        archive.writestr("a/ml-10M100K/movies.dat", OLD)
        archive.writestr("a/ml-10M100K/ratings.dat", "1::1::0.5::838985046\n")
    dataset = read(path)
    assert (dataset.edition, rows(dataset.ratings)) == ("ml-10m", [("1", "1", 0.5, 838985046)])
    assert list(dataset.checksums) == ["movies.dat", "ratings.dat"]
    assert data_files(path, downloads=tmp_path) == [path]
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="not a readable zip"):
        read(path)


def test_finding_the_files(tmp_path):
    with pytest.raises(InputError, match="no such file or folder"):
        read(tmp_path / "gone")
    with pytest.raises(InputError, match="holds no list of films"):
        read(tmp_path)
    one = write(tmp_path / "one", Movies_CSV=MOVIES, ratings_bak="", notes_txt="", dataset_toml="")
    assert data_files(tmp_path, downloads=tmp_path) == [one / "Movies.CSV", one / "dataset.toml"]
    assert read(tmp_path).unread == {"notes.txt": (), "ratings.bak": ()}
    write(tmp_path / "two", movies_csv=MOVIES)
    with pytest.raises(InputError, match="several data sets"):
        read(tmp_path)


def test_ratings_can_be_left_unread(tmp_path):
    dataset = read(write(tmp_path, movies_csv=MOVIES, ratings_csv="broken"), ratings=False)
    assert dataset.ratings.empty
    assert dataset.ratings["item"].cat.categories.tolist() == ["1", "2", "3"]


def test_listing_files_imports_nothing_heavy():
    code = "import sys; from cinetaxa.datasets import data_files;"
    code += "sys.exit(bool({'numpy', 'requests'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("name", "file", "options"),
    [
        ("ml-100k", "u.data", {"sep": "\t"}),
        ("ml-1m", "ratings.dat", {"sep": ":", "usecols": [0, 2, 4, 6]}),
        ("ml-latest-small", "ratings.csv", {"skiprows": 1}),
    ],
)
def test_real_editions_agree_with_pandas(real_data, tmp_path, name, file, options):
    dataset = read(shutil.copytree(real_data / name, tmp_path / "x", ignore=shutil.ignore_patterns("READ*")))
    expected = pd.read_csv(real_data / name / file, header=None, **options)
    expected = expected.set_axis(dataset.ratings.columns, axis=1).sort_values(["user", "timestamp", "item"])
    assert (dataset.edition, len(dataset.items)) == (name, EDITIONS[name].films)
    assert (dataset.ratings.astype(float).to_numpy() == expected.to_numpy()).all()
    assert dataset.items["title"].str.contains("Misérables, Les (1995)", regex=False).any()
    assert {"Animation", "Comedy"} < set(dataset.items["genres"][0].split("|"))


def test_real_ml_1m_saved_again_as_utf8(real_data, tmp_path):
    text = (real_data / "ml-1m" / "movies.dat").read_text("latin-1")
    titles = [line.split("::")[1].strip() for line in text.split("\n") if line]
    assert read(write(tmp_path, movies_dat=text)).items["title"].tolist() == titles


def test_real_tags_without_ratings(real_data):
    dataset = read(real_data / "ml-10m-tags")
    assert (dataset.edition, len(dataset.ratings)) == ("ml-10m", 0)
    assert len(dataset.taggings) + len(dataset.skipped) == 95_580
