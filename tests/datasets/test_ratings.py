import os

import pytest

from cinetaxa.datasets import Scale, read_taggings
from cinetaxa.errors import InputError
from tests.datasets.folders import load, rows, write

HEADER = "userId,movieId,rating,timestamp\n"


def rated(tmp_path, values, **files):
    lines = "".join(f"{user};1;{value}\n" for user, value in enumerate(values))
    return load(tmp_path, ratings_csv="user;item;rating\n" + lines, **files)


def times(tmp_path, values, **files):
    lines = "".join(f"{user};1;4;{value}\n" for user, value in enumerate(values))
    return (
        load(tmp_path, ratings_csv="user;item;rating;date\n" + lines, **files).ratings["timestamp"].tolist()
    )


def test_ids_stay_text_and_rows_are_sorted(tmp_path):
    dataset = load(tmp_path, ratings_csv=HEADER + "NA,1,4,9\n7,3,2,8\n007,2,5,7\n7,2,1,8\n7,1,3,9\n")
    assert rows(dataset.ratings) == [
        ("007", "2", 5, 7),
        ("7", "2", 1, 8),
        ("7", "3", 2, 8),
        ("7", "1", 3, 9),
        ("NA", "1", 4, 9),
    ]


def test_an_accent_is_one_letter_however_it_is_stored(tmp_path):
    dataset = load(tmp_path, ratings_csv=HEADER + "Zo\u00eb,1,4,9\nZoe\u0308,2,5,9\n")
    assert dataset.ratings["user"].cat.categories.tolist() == ["Zoë"]


def test_the_latest_of_repeated_ratings_counts(tmp_path, caplog):
    dataset = load(tmp_path, ratings_csv=HEADER + "1,1,5,20\n\n1,1,2,10\n1,2,3,10\n1,2,4,10\n")
    assert rows(dataset.ratings) == [("1", "2", 4, 10), ("1", "1", 5, 20)]
    assert dataset.skipped["line"].tolist() == [4, 5]
    assert "line 4 (2 lines in all)" in caplog.text


def test_a_film_missing_from_the_catalogue_keeps_its_ratings(tmp_path, caplog):
    dataset = load(tmp_path, ratings_csv=HEADER + "1,1,5,1\n1,0,2,2\n1,2,3,3\n")
    assert rows(dataset.items[["item", "title"]])[:2] == [("0", ""), ("1", "Alien (1979)")]
    assert dataset.ratings["item"].tolist() == ["1", "0", "2"]
    assert "line 3: the film '0' is not in the catalogue" in caplog.text


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([0, 1, 1], (0, 1)),
        ([-1, 1], (-1, 1)),
        ([2, 4], (1, 5)),
        ([1, 2, 3], (1, 3)),
        ([0, 1, 2], (0, 2)),
        ([1, 2, 3, 4, 5, 6, 7] * 30, (1, 7)),
        (["3,5", 5], (0.5, 5)),
        ([0, 3, 5], (0, 5)),
        ([3, 7, 9], (1, 10)),
        ([0, 7, 10], (0, 10)),
        ([20, 85], (0, 100)),
    ],
)
def test_the_scale_is_inferred(tmp_path, values, scale):
    dataset = rated(tmp_path, values)
    assert dataset.scale == Scale(*scale)
    assert dataset.ratings["rating"].tolist() == [float(str(value).replace(",", ".")) for value in values]


@pytest.mark.parametrize("stray", [0, 7, 45, 55, 450, -1])
def test_one_stray_rating_does_not_move_the_scale(tmp_path, stray):
    with pytest.raises(InputError, match=f"line 202: the rating '{stray}' is outside 1 to 5.*dataset.toml"):
        rated(tmp_path, [1, 2, 3, 4, 5] * 40 + [stray])


def test_an_unusual_scale_is_stated(tmp_path):
    with pytest.raises(InputError, match="state the scale"):
        rated(tmp_path, [8, 14, 19])
    scale = rated(tmp_path, [8, 14, 19], dataset_toml="scale = [0, 20]").scale
    assert scale.middle == scale.liked_above == 10


@pytest.mark.parametrize("statement", ["scale = [5, 1]", "scal = 1", "scale = [", 'edition = "ml-2m"'])
def test_a_bad_statement_is_named(tmp_path, statement):
    with pytest.raises(InputError, match=r"dataset\.toml"):
        rated(tmp_path, [4], dataset_toml=statement)


def test_with_no_rating_column_all_is_liked(tmp_path):
    dataset = load(tmp_path, ratings_csv="user,item\nann,2\n")
    assert rows(dataset.ratings) == [("ann", "2", 1, 0)]
    assert dataset.scale.liked_above < 1
    with pytest.raises(InputError, match="no rating column, but has 'Bewertung'"):
        load(tmp_path, ratings_csv="user,item,Bewertung\nann,2,1\n")


@pytest.mark.parametrize(
    "spelling",
    [
        *("1580472000", "1580472000000", "1580472000000000000", "1580472000.0", "1,580,472,000"),
        *("2020-01-31 12:00", "2020-01-31T13:00:00+01:00", "2020/01/31 12:00", "31.01.2020 12:00"),
        *(
            "1/31/20 12:00 PM",
            "31/01/2020 12:00",
            "31 Jan 2020 12:00",
            "January 31, 2020 12:00",
            "43861.5",
            "20200131120000",
            "2020-01-31 13:00 GMT+1",
            "Fri Jan 31 2020 13:00:00 GMT+0100 (Central European Standard Time)",
        ),
    ],
)
def test_spellings_of_one_time(tmp_path, spelling):
    assert times(tmp_path, [spelling]) == [1580472000]


def test_day_and_month(tmp_path):
    with pytest.raises(InputError, match="line 2: in '01/02/2020' the day cannot be told from the month"):
        times(tmp_path, ["01/02/2020"])
    assert times(tmp_path, ["01/02/2020", "01/31/2020"]) == [1577923200, 1580428800]
    with pytest.raises(InputError, match="line 3: '01/31/2020' is not a time"):
        times(tmp_path, ["31/01/2020", "01/31/2020"])
    assert times(tmp_path, ["01/02/2020"], dataset_toml='dates = "day-first"') == [1580515200]
    assert times(tmp_path, ["20200201"]) == [1580515200]


def test_two_digit_years(tmp_path):
    assert times(tmp_path, ["24-01-31"], dataset_toml='dates = "year-first"') == [1706659200]
    (tmp_path / "dataset.toml").unlink()
    # The other order would put these in the 2060s or on a day that no month has.
    assert times(tmp_path, ["99-01-31"]) == times(tmp_path, ["31-01-99"]) == [917740800]
    with pytest.raises(InputError, match="in '24-01-15' the day cannot be told from the month or the year"):
        times(tmp_path, ["24-01-15"])
    with pytest.raises(InputError, match="would lie in the future"):
        times(tmp_path, ["31/01/60"])


def test_ratings_of_which_none_is_liked_need_a_scale(tmp_path):
    with pytest.raises(InputError, match=r"run from 2 to 3.*scale = \[1, 3\]"):
        rated(tmp_path, [2, 3, 3])
    assert load(tmp_path, ratings_csv="user,item,Rating (1-4)\na,1,2\na,2,3\n").scale == Scale(1, 4)


@pytest.mark.parametrize(
    "views",
    [
        "progress\na,1,1,1.0\na,1,2,0.05\na,2,3,0.25",
        "rating\na,1,1,1.0\na,1,2,0.05\na,2,3,0.25",
        "% watched\na,1,1,100%\na,1,2,5%\na,2,3,25%",
        "percent_complete,device\na,1,1,101,tv\na,1,2,5,tv\na,2,3,25,tv",
        "seconds_watched,runtime_minutes\na,1,1,6000,100\na,1,2,60,100\na,2,3,1500,100",
        "position,duration\na,1,1,1:40:00,1:40:00\na,1,2,0:01:00,1:40:00\na,2,3,0:25:00,1:40:00",
    ],
)
def test_a_restart_after_a_full_viewing_is_no_dislike(tmp_path, views):
    dataset = load(tmp_path, views_csv=f"user,item,time,{views}\n")
    assert (rows(dataset.ratings), dataset.scale) == ([("a", "1", 1, 1), ("a", "2", 0.25, 3)], Scale(0, 1))


def test_plain_viewings_are_likes_unless_an_event_may_be_an_opinion(tmp_path):
    dataset = load(tmp_path, events_csv="user,item,time,event,device\na,1,1,play,tv\na,1,2,finish,tv\n")
    assert (rows(dataset.ratings), len(dataset.skipped)) == ([("a", "1", 1, 2)], 0)
    with pytest.raises(InputError, match="no rating column, but has 'event'"):
        load(tmp_path, events_csv="user,item,event\na,1,play\na,2,dislike\n")


@pytest.mark.parametrize(
    "body",
    [
        'a,1,4,fine\nb,1,2,"so bad\nc,1,5,good, really\nd,1,3,ok\ne,1,1,a 12"\n',
        'a,1,4,fine\nb,1,2,"so bad\nc,1,5,good"\n',
        'a,1,4,fine\nb,1,2,"so bad\nc,1,5,good\n',
        'a,1,4,fine\nb,1,"2,so bad\nc,1,5,good"\n',
    ],
)
def test_an_open_quote_swallows_no_ratings(tmp_path, body):
    content = "user,item,rating,review\n" + body.replace(", really", " really")
    with pytest.raises(InputError, match=r"ratings\.csv, line 3: .*quot.*bad_rows"):
        load(tmp_path, ratings_csv=content)
    dataset = load(tmp_path, dataset_toml='bad_rows = "skip"')
    assert (len(dataset.ratings), dataset.skipped["line"].tolist()) == (body.count("\n") - 1, [3])


def test_a_review_may_have_paragraphs(tmp_path):
    review = '"Good, very good.\n\nCast, plot, music, and 1,000 extras, ""all"" fine\n5 stars, go"'
    assert len(load(tmp_path, ratings_csv=f"user,item,rating,review\n1,1,4,{review}\n2,1,5,\n").ratings) == 2


def test_one_line_of_a_review_may_look_like_a_row(tmp_path):
    review = '"The parts, best first:\n2,1,3,4\nAll are good."'
    assert len(load(tmp_path, ratings_csv=f"user,item,rating,review\n1,1,4,{review}\n2,1,5,\n").ratings) == 2


@pytest.mark.parametrize(
    ("runtime", "views"),
    [
        ("100", "minutes_watched\na,1,100\na,1,2\nb,1,25"),
        ("100", "watch_duration_seconds\na,1,6000\nb,1,1500"),
        ("1h 40min", "duration\na,1,1:40:00\nb,1,0:25:00"),
        ("6000000", "watched (min)\na,1,100\nb,1,25"),
    ],
)
def test_a_time_watched_is_set_against_the_films_runtime(tmp_path, runtime, views):
    films = f"id,title,runtime\n1,Up,{runtime}\n2,Heat,\n"
    dataset = load(tmp_path, movies_csv=films, views_csv=f"user,item,{views}\n")
    assert (rows(dataset.ratings), dataset.unread) == ([("a", "1", 1, 0), ("b", "1", 0.25, 0)], {})
    assert "runtime" not in dataset.items
    with pytest.raises(InputError, match='give the films a "runtime"'):
        load(tmp_path)


def test_a_log_with_a_few_ratings_is_read_by_its_progress(tmp_path):
    dataset = load(tmp_path, views_csv="user,item,progress,rating\na,1,1,5\na,2,0.25,\n")
    assert (dataset.ratings["rating"].tolist(), dataset.unread) == ([1, 0.25], {"views.csv": ("rating",)})


@pytest.mark.parametrize(("values", "meant"), [(["Yes", "no"], [1, 0]), (["80%", "5 %"], [80, 5])])
def test_ratings_as_words_or_percentages(tmp_path, values, meant):
    assert rated(tmp_path, values).ratings["rating"].tolist() == meant


@pytest.mark.parametrize("values", [["4/5", "8/10"], ["9 / 10", "4/5"], ["4/5", "80%"]])
def test_ratings_out_of_different_totals_are_refused(tmp_path, values):
    with pytest.raises(InputError, match=f"line 3: the rating '{values[1]}' is on another scale"):
        rated(tmp_path, values)


@pytest.mark.parametrize(
    "shares", [("0.75", "25%"), ("75", "25%"), ("75%", "25%"), ("75", "25"), (".75", ".25")]
)
def test_progress_may_be_a_fraction_or_a_percentage(tmp_path, shares):
    dataset = load(tmp_path, views_csv="user,item,progress\na,1,{}\na,2,{}\n".format(*shares))
    assert dataset.ratings["rating"].tolist() == [0.75, 0.25]


def test_a_time_may_be_just_a_year(tmp_path):
    assert times(tmp_path, [2020]) == [1577836800]


def test_missing_times_count_as_oldest(tmp_path, caplog):
    assert times(tmp_path, [1580472000, ""]) == [1580472000, 0]
    assert "line 3: no time is given" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2,good,1500000000", "the rating 'good' is not a number"),
        ("1,2,inf,1500000000", "the rating 'inf' is not a number"),
        ("1,2,,1500000000", "the rating is empty"),
        ("1,2", "the rating is empty"),
        (",2,4,1500000000", "the user id is empty"),
        ("1,2,4,5,1500000000", "expected 4 cells, found 5"),
        ("1,2,4,now", "'now' is not a time"),
        ("1,2,4,March 3", "'March 3' is not a time"),
        ("1,2,4,1.5E+09", "rounded by a spreadsheet"),
        ("1,2,4,15000", "cut short"),
        ("Total,2,4,1500000000", "looks like a row of totals"),
        ("1,02,4,1500000000", "spelled otherwise in the catalogue"),
    ],
)
def test_faults_name_their_line(tmp_path, line, message):
    with pytest.raises(InputError, match=rf"ratings\.csv, line 5: .*{message}"):
        load(tmp_path, ratings_csv=f"{HEADER}1,1,4,1500000000\n\n2,1,3,1500000000\n{line}\n")


def test_ratings_of_another_catalogue_are_refused(tmp_path):
    with pytest.raises(InputError, match="belong together"):
        load(tmp_path, ratings_csv=HEADER + "1,1,4,1\n1,8,4,1\n1,9,4,1\n")


def test_taggings(tmp_path):
    write(
        tmp_path, tags_dat='1::2:::-)::5\n1::2::"so" good::6\n1::3::a::b::7\n1::3:: ::8\n007::NA::null::9\n'
    )
    assert rows(read_taggings(tmp_path / "tags.dat")) == [
        ("1", "2", ":-)", 5),
        ("1", "2", '"so" good', 6),
        ("1", "3", "a::b", 7),
        ("007", "NA", "null", 9),
    ]


def test_taggings_from_a_pipe():
    out, into = os.pipe()
    os.write(into, b"user,item,tag\nann,1,noir\n")
    os.close(into)
    assert rows(read_taggings(f"/dev/fd/{out}")) == [("ann", "1", "noir", 0)]
    os.close(out)
