"""The layouts of well-known exports and public tables, with made-up rows."""

import zipfile

import pandas as pd
import pytest

from cinetaxa.datasets import Dataset, Scale, find_item, parse_title, read_own_ratings, trailing_year
from cinetaxa.errors import InputError
from tests.datasets.folders import read, rows, write

LETTERBOXD = "Date,Name,Year,Letterboxd URI"
DIARY = f"""{LETTERBOXD},Rating,Rewatch,Tags,Watched Date
1970-01-09,Alien,1979,u1,3,,,1970-01-02
1970-01-09,Alien,1979,u2,4.5,Yes,,1970-01-03
1970-01-09,Heat,1995,u3,,,,1970-01-04
"""


def one(tmp_path, content):
    return read(write(tmp_path, list_csv=content) / "list.csv")


@pytest.fixture
def letterboxd_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "letterboxd-ann.zip", "w") as archive:
        archive.writestr("ratings.csv", f"{LETTERBOXD},Rating\n1970-01-05,Alien,1979,a,4\n")
        archive.writestr("diary.csv", DIARY)
        archive.writestr("watched.csv", f"{LETTERBOXD}\n1970-01-02,Alien,1979,a\n1970-01-02,Up,2009,b\n")
        archive.writestr("watchlist.csv", f"{LETTERBOXD}\n")
        archive.writestr("likes/films.csv", f"{LETTERBOXD}\n1970-01-02,Up,2009,b\n")
        archive.writestr("deleted/diary.csv", DIARY)
    return tmp_path / "letterboxd-ann.zip"


def test_a_letterboxd_zip(letterboxd_zip):
    dataset = read(letterboxd_zip)
    assert dataset.items["item"].tolist() == ["Alien (1979)", "Heat (1995)", "Up (2009)"]
    assert (rows(dataset.ratings), dataset.scale) == ([("me", "Alien (1979)", 4, 4 * 86400)], Scale(0.5, 5))
    assert dataset.skipped.empty
    assert dataset.unread["likes/films.csv"] == ()


def test_a_letterboxd_diary(tmp_path):
    dataset = one(tmp_path, DIARY)
    assert (len(dataset.items), rows(dataset.ratings)) == (2, [("me", "Alien (1979)", 4.5, 2 * 86400)])


def test_a_letterboxd_list(tmp_path):
    about = 'Letterboxd list export v7\nDate,Name,Tags,URL,Description\n2024-01-01,Best,,u,"' + "a\n" * 70
    dataset = one(tmp_path, about + '"\n\nPosition,Name,Year,URL,Description\n1,Alien,1979,u,\n')
    assert dataset.items["title"].tolist() == ["Alien (1979)"]


def test_an_imdb_list(tmp_path):
    dataset = one(
        tmp_path,
        "Position,Const,Created,Title,Original Title,Title Type,IMDb Rating,Year,Your Rating,Date Rated\n"
        "1,tt0068646,2020-01-01,Der Pate,The Godfather,Movie,9.2,1972,5,1970-01-02\n"
        "2,tt2802850,2020-01-01,Fargo,Fargo,TV Mini Series,8.9,2014,,\n",
    )
    assert rows(dataset.items[["item", "imdb", "kind", "original_title"]]) == [
        ("Der Pate (1972)", "tt0068646", "film", "The Godfather"),
        ("Fargo (2014)", "tt2802850", "series", "Fargo"),
    ]
    assert (rows(dataset.ratings), dataset.scale) == ([("me", "Der Pate (1972)", 5, 86400)], Scale(1, 10))
    assert dataset.unread == {"list.csv": ("Position", "Created", "IMDb Rating")}
    dataset.save(tmp_path / "saved")
    opened = Dataset.open(tmp_path / "saved")
    assert opened.items.equals(dataset.items) and opened.unread == dataset.unread


def test_imdbs_dump_has_no_quoting(tmp_path):
    basics = "tconst\ttitleType\tprimaryTitle\tstartYear\tgenres\n" + (
        'tt0000001\ttvEpisode\t"Open\t\\N\t\\N\ntt0000002\tmovie\t"Giliap"\t1975\tCrime,Drama\n'
        'tt0000003\ttvMovie\t"Giliap"\t1975\tDrama\n'
    )
    write(tmp_path, title_basics_tsv=basics, ratings_csv="user,imdbId,rating\na,3,4\n")
    dataset = read(tmp_path)
    assert rows(dataset.items[["title", "genres", "kind"]]) == [
        ('"Open', "", "episode"),
        ('"Giliap" (1975)', "Crime|Drama", "film"),
        ('"Giliap" (1975)', "Drama", "film"),
    ]
    assert dataset.ratings["item"].tolist() == ["tt0000003"]


def test_a_tmdb_export(tmp_path):
    dataset = one(
        tmp_path,
        "TMDb ID,IMDb ID,Type,Name,Release Date,Rating,Your Rating,Date Rated\n"
        "348,,movie,Alien,1979-05-25T00:00:00Z,8.1,9.5,1970-01-02\n348,,tv,Other,2008-01-20,7.2,1,1970-01-03\n",
    )
    assert (dataset.items["tmdb"].tolist(), dataset.ratings["rating"].tolist()) == (["348", ""], [9.5, 1])


def test_kaggles_ratings_are_joined_through_their_links(tmp_path):
    metadata = (
        "genres,id,title,popularity,vote_count\n"
        "\"[{'id': 1, 'name': \"\"Children's\"\"}, {'name': 'Science Fiction'}]\",862,Toy Story,2,5\n"
        '"[{""id"": 3, ""name"": ""Com\\u00e9die""}]",1,Other,3,5\n[],949,Heat,1,5\n'
    )
    (tmp_path / "movies_metadata.csv").write_text(metadata)
    write(tmp_path, ratings_csv="userId,movieId,rating\n7,1,5\n")
    with pytest.raises(InputError, match=r"Put its links\.csv beside it"):
        read(tmp_path)
    dataset = read(write(tmp_path, links_csv="movieId,imdbId,tmdbId\n1,114709,862\n6,113277,949\n"))
    assert rows(dataset.items[["item", "title", "genres", "tmdb"]]) == [
        ("1", "Toy Story", "Children's|Science Fiction", "862"),
        ("6", "Heat", "", "949"),
        ("tmdb-1", "Other", "Comédie", "1"),
    ]


@pytest.mark.parametrize(
    ("more", "values"),
    [("rating", "PG-13"), ("Rating", "8.1"), ("rating", "16"), ("Rating,Votes", "8,5000"), ("IMDb", "8.0")],
)
def test_averages_and_age_limits_are_not_ratings_or_ids(tmp_path, more, values):
    dataset = one(tmp_path, f"title,{more}\nAlien,{values}\n")
    assert (len(dataset.ratings), dataset.items["imdb"].tolist()) == (0, [""])
    assert set(dataset.unread["list.csv"]) == set(more.split(","))


def test_one_flat_table_of_everyones_ratings(tmp_path):
    dataset = one(tmp_path, "user,title,year,stars\na,Alien,1979,★★★½\nb,Alien,1979,2/5\n")
    assert rows(dataset.ratings) == [("a", "Alien (1979)", 3.5, 0), ("b", "Alien (1979)", 2, 0)]
    assert dataset.skipped.empty


FILMS = "title,year,imdbId\nHeat,1995,tt0113277\nHeat,1972,\nThe Fly,1986,tt0091064\n"


@pytest.mark.parametrize(
    "ratings",
    [
        "title,year\na,5,Heat,1995\nb,2,The Fly,",
        'movie\na,5,HEAT (1995)\nb,2,"Fly, The"',
        "item\na,5,tt0113277\nb,2,The Fly (1986)",
        "imdbId\na,5,113277\nb,2,91064",
    ],
)
def test_titles_stay_the_ids_however_ratings_name_the_films(tmp_path, ratings):
    write(tmp_path, movies_csv=FILMS, ratings_csv=f"user,rating,{ratings}\n")
    assert read(tmp_path).ratings["item"].tolist() == ["Heat (1995)", "The Fly (1986)"]


def test_a_rating_of_a_title_that_two_films_have_is_refused(tmp_path):
    write(tmp_path, movies_csv=FILMS, ratings_csv="user,title,rating\na,The Fly,5\na,Heat,2\n")
    with pytest.raises(InputError, match="line 3: 'Heat' fits several films"):
        read(tmp_path)
    assert read(write(tmp_path, dataset_toml='bad_rows = "skip"')).ratings["rating"].tolist() == [5]


def test_namesakes_of_one_year_are_both_kept(tmp_path):
    dataset = one(tmp_path, "title,year,plot\nHome,2020,One\nHome,2020,Two\nHome,2020,One\n")
    assert rows(dataset.items[["item", "description"]]) == [("Home (2020)", "One"), ("Home (2020) #2", "Two")]


def test_one_imdb_id_is_one_film_however_it_is_spelled(tmp_path):
    dataset = one(tmp_path, "user,title,imdbId,rating\na,Se7en,tt0114369,5\nb,Seven,tt0114369,2\n")
    assert (dataset.items["item"].tolist(), dataset.ratings["item"].tolist()) == (["Se7en"], ["Se7en"] * 2)


@pytest.mark.parametrize(
    ("header", "rating"),
    [
        ("Titel;Jahr;Bewertung;Gesehen am", "4,5"),
        ("Titre;Année de sortie;Note;Vu le", "3,5"),
        ("Title;Year;Rating;Watched on", "8,75"),
    ],
)
def test_a_diary_kept_in_a_spreadsheet(tmp_path, header, rating):
    dataset = one(tmp_path, f"{header}\r\nLéon;1994;{rating};02.01.1970\r\n".encode("cp1252"))
    assert rows(dataset.ratings) == [("me", "Léon (1994)", float(rating.replace(",", ".")), 86400)]


def test_one_flat_table_of_viewings(tmp_path):
    dataset = one(tmp_path, "user,title,minutes watched,runtime\na,Up,96,96\na,Up,1,96\nb,Up,24,96\n")
    assert rows(dataset.ratings) == [("a", "Up", 1, 0), ("b", "Up", 0.25, 0)]


def test_hetrec(tmp_path):
    files = {
        "movies.dat": 'id\ttitle\timdbID\tspanishTitle\tyear\r\n1\tToy story\t0114709\t"Ñ\t1995\r\n',
        "movie_genres.dat": "movieID\tgenre\n1\tAnimation\n1\tComedy\n",
        "user_ratedmovies.dat": "userID\tmovieID\trating\tdate_day\tdate_month\tdate_year\tdate_hour"
        "\tdate_minute\tdate_second\n75\t1\t4.5\t2\t1\t1970\t0\t1\t5\n",
        "user_taggedmovies-timestamps.dat": "userID\tmovieID\ttagID\ttimestamp\n75\t1\t9\t1162160415000\n",
        "tags.dat": "id\tvalue\n9\tpixar\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode("latin-1"))
    dataset = read(tmp_path)
    assert dataset.edition == "custom"
    assert rows(dataset.items) == [("1", "Toy story (1995)", 1995, "Animation|Comedy", "tt0114709", "", "")]
    assert rows(dataset.ratings) == [("75", "1", 4.5, 86465)]
    assert rows(dataset.taggings) == [("75", "1", "pixar", 1162160415)]


@pytest.mark.parametrize(
    ("name", "film"),
    [
        ("Heat (1995) {imdb-tt0113277} {edition-Director's Cut}", ("Heat (1995)", "tt0113277", "")),
        ("Heat (1995) [tmdbid-949] - 1080p.mkv", ("Heat (1995)", "", "949")),
        ("Heat [imdbid=tt0113277]", ("Heat", "tt0113277", "")),
        ("Heat (1995) {tmdb-949} [Bluray-1080p][DTS 5.1]-GRP.mkv", ("Heat (1995)", "", "949")),
        ("D:\\Films\\Heat (1995) {tmdb-949}\\movie.mp4", ("Heat (1995)", "", "949")),
        ("2001.A.Space.Odyssey.1968.1080p.BluRay.x264.mkv", ("2001 A Space Odyssey (1968)", "", "")),
        ("Face/Off (1997) {tmdb-754}", ("Face/Off (1997)", "", "754")),
        ("Blade Runner 2049.mkv", ("Blade Runner 2049", "", "")),
        ("https://m.imdb.com/de/title/tt0113277/?ref_=x", ("", "tt0113277", "")),
    ],
)
@pytest.mark.parametrize("header", ["", "title\n"])
def test_names_of_media_files(tmp_path, header, name, film):
    assert rows(one(tmp_path, header + name).items[["title", "imdb", "tmdb"]]) == [film]


def test_a_word_of_release_names_may_be_part_of_a_title(tmp_path):
    titles = one(tmp_path, "title\nHeat - 4K\nThe Blu-ray Story\n").items["title"]
    assert titles.tolist() == ["Heat", "The Blu-ray Story"]


def test_an_address_tells_twins_apart(tmp_path):
    films = one(
        tmp_path, "Title,URL\nHome,https://www.imdb.com/title/tt0000011/\nHome,imdb.com/title/tt0000012\n"
    )
    assert films.items["item"].tolist() == ["tt0000011", "tt0000012"]
    assert find_item(films.items, "https://www.imdb.com/title/tt0000012/") == "tt0000012"


@pytest.mark.parametrize("remark", ["(U.S.)", "(UK)", "(Japan)", "(Director's Cut)", "[OmU]"])
def test_a_country_or_an_edition_is_not_another_title(remark):
    assert parse_title(f"Shameless {remark} (2011)") == ("Shameless", (), 2011)


def test_a_closing_number_need_not_be_a_year():
    assert trailing_year("Heat 1995") == ("Heat", (), 1995)
    assert [trailing_year(text) for text in ("Cyberpunk 2077", "Class of 1984", "War 1914-1918")] == [
        None
    ] * 3


CATALOGUE = Dataset.from_frames(
    pd.DataFrame(
        [
            ("1", "Alien (1979)", "tt0078748"),
            ("2", "Heat (1995)", ""),
            ("3", "Heat (1972)", ""),
            ("4", "Postman, The (Postino, Il) (1994)", ""),
            ("5", "Fargo (1996)", ""),
        ],
        columns=["item", "title", "imdb"],
    ),
    scale=(1, 5),
)


def own(tmp_path, content):
    return read_own_ratings(write(tmp_path, mine_csv=content) / "mine.csv", CATALOGUE)


def test_own_ratings_are_matched_by_id_then_by_title_and_year(tmp_path):
    found = own(
        tmp_path,
        "Const,Your Rating,Title,Title Type,Year\ntt0078748,10,Obcy,Movie,1979\n,1,Il Postino,Movie,1995\n"
        ",7,Heat,Movie,\n,7,Fargo,TV Series,1996\ntt0000001,7,Alien,Movie,1979\n,,Heat,Movie,1995\n",
    )
    assert (rows(found.ratings), found.scale) == ([("1", 5, 0), ("4", 1, 0)], Scale(1, 10))
    assert rows(found.unmatched) == [
        (4, "Heat", "fits 2 films"),
        (5, "Fargo (1996)", "not in the catalogue"),
        (6, "Alien (1979)", "not in the catalogue"),
    ]


def test_own_ratings_from_a_zip_or_by_the_catalogues_ids(tmp_path, letterboxd_zip):
    assert rows(read_own_ratings(letterboxd_zip, CATALOGUE).ratings) == [("1", 4, 4 * 86400)]
    assert rows(own(tmp_path, "movieId,rating\n2,3\n5,1\n").ratings) == [("2", 3, 0), ("5", 1, 0)]
    assert rows(own(tmp_path, "id,title,rating\n1,Fargo,3\n").ratings) == [("5", 3, 0)]
    assert own(tmp_path, "title,rating\nUp,3\n").ratings.empty
    with pytest.raises(InputError, match="holds no ratings"):
        own(tmp_path, "title\nAlien\n")
    with pytest.raises(InputError, match="ratings of 2 users"):
        own(tmp_path, "user,item,rating\na,1,4\nb,1,4\n")
