import pandas as pd
import pytest

from cinetaxa.errors import InputError
from tests.datasets.folders import load, read, rows, write


def items(tmp_path, content):
    return read(write(tmp_path, list_csv=content) / "list.csv").items


@pytest.mark.parametrize(
    "content",
    [
        'title\n1917 (2019)\n"Fly, The (1986)"\n',
        "Films\n\ntitle\n1917 (2019)\nFly, The (1986)\n",
        "1917 (2019)\nFly, The (1986)\n",
        "1. 1917 (2019)\n2. Fly, The (1986)\n",
        "| Title | Year |\n| :--- | ---: |\n| 1917 | 2019 |\n| Fly, The | 1986 |\n",
        "Name;Release year\n1917;2019\nFly, The;1986\n",
        'title,year\n1917,2019.0\n"Fly,\xa0The","1,986"\n',
        'title,release date\n1917,2019-12-25\n"Fly, The",15/08/1986\n',
        'title,year\n1917 (2019),2019\n"Fly, The (1986)",n/a\n',
        '"Fly, The",1986\nAlien,1979\n1917,2019\n',
    ],
)
def test_without_ids_a_dated_title_is_the_id(tmp_path, content):
    found = items(tmp_path, content).query("year > 1979")
    assert rows(found[["item", "title", "year"]]) == [
        ("1917 (2019)", "1917 (2019)", 2019),
        ("Fly, The (1986)", "Fly, The (1986)", 1986),
    ]


def test_a_list_with_no_header_keeps_a_film_called_film(tmp_path):
    assert items(tmp_path, "Alien (1979)\nFilm (1965)\n")["item"].tolist() == ["Alien (1979)", "Film (1965)"]
    found = items(tmp_path, "7,Alien (1979),Horror\n8,Heat (1995),Crime\n")
    assert rows(found[["item", "title", "genres"]]) == [
        ("7", "Alien (1979)", "Horror"),
        ("8", "Heat (1995)", "Crime"),
    ]


def test_ids_stay_text_in_natural_order(tmp_path):
    found = items(tmp_path, "id,title\nNA,a\n10,b\n007,c\n7,d\nB,e\n99999999999999999999,f\n")
    assert found["item"].tolist() == ["007", "7", "10", "99999999999999999999", "B", "NA"]
    assert items(tmp_path, "id,title\n10.0,a\n9.0,b\n")["item"].tolist() == ["9", "10"]


def test_years_and_genres(tmp_path):
    found = items(
        tmp_path,
        "id,title,genres\n1,Babylon 5,(no genres listed)\n2,Death Note (2006–2007),\"['Crime', 'Drama']\"\n"
        '3,Blade Runner 2049,"Drama, Sci-Fi"\n4,Land (1995) (V),Children\'s\n',
    )
    assert found["year"].tolist() == [pd.NA, 2006, pd.NA, 1995]
    assert found["genres"].tolist() == ["", "Crime|Drama", "Drama|Sci-Fi", "Children's"]


def test_outside_ids_survive_a_spreadsheet(tmp_path):
    links = "movieId,imdbId,tmdbId\n1,78748,348.0\n2,https://www.imdb.com/title/tt10133093/,\n9,1,1\n"
    dataset = load(tmp_path, links_csv=links)
    assert rows(dataset.items[["imdb", "tmdb"]]) == [("tt0078748", "348"), ("tt10133093", ""), ("", "")]
    assert rows(dataset.skipped) == [("links.csv", 4, "the film is not in the catalogue")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,title\n1,a\n2,b\n1,c\n", "line 4: '1' is also on line 2"),
        ("id,title\n1,a\n,b\n", "line 3: the film id is empty"),
        ("id,title\n1,a\nTotal,\n", "line 3: the title is empty"),
        ("id,title\n1.23457E+11,a\n", "line 2: .* rounded by a spreadsheet"),
        ("title,year\nAlien,79\n", "line 2: '79' is not a year"),
        ("title,imdbId\nAlien,8.5\n", "line 2: '8.5' is not an id of IMDb"),
        ('id,title\n1,"Alien\n2,Heat"\n', "line 2: .* runs into the rows below"),
        ("Nr;Bezeichnung;Art\nA1;Heat;Film\nA2;Up;Film\n", "line 1: expected .*title.*films.title = "),
        ("id,title\n", "lists no films"),
    ],
)
def test_faults(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        items(tmp_path, content)
