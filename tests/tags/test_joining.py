import pytest

from cinetaxa.errors import InputError
from cinetaxa.tags import join_tags, match_films
from tests.tags.films import dataset

OURS = ["Alien (1979)", "Heat (1995)", "Thing, The (1982)", "Seven (Se7en) (1995)", "Hamlet (1996)"]


def test_films_are_matched_by_title_as_well_as_id():
    theirs = [
        "Alien (1979)",
        "The Thing (1982)",
        "Thing, The (2011)",
        "Se7en (1995)",
        "Hamlet (1948)",
        "Up (2009)",
    ]
    matches = match_films(dataset(titles=OURS).items, dataset(titles=theirs).items)
    assert matches["item"].tolist() == ["1", "3", "", "4", "", ""]
    assert matches["how"].tolist() == ["id", "title", "other film", "id", "other film", "absent"]


def test_a_sequel_under_the_same_id_is_another_film():
    ours, theirs = dataset(titles=["Scream (1996)"]), dataset(titles=["Scream 2 (1996)"])
    assert match_films(ours.items, theirs.items)["how"].tolist() == ["other film"]


def test_a_subtitle_will_do_but_a_film_is_given_only_to_its_best_match():
    ours = dataset(titles=["Up (2009)", "Ran (1985)", "Empire Strikes Back, The (1980)", "Emma (1996)"])
    theirs = ["Star Wars: Episode V - The Empire Strikes Back (1980)", "Emma (1997)", "Emma (1996)"]
    assert match_films(ours.items, dataset(titles=theirs).items)["item"].tolist() == ["3", "", "4"]


def test_imdb_ids_decide_and_namesakes_are_not_guessed():
    ours = dataset(titles=["Emma (1996)", "Emma (1996)", "Ran (1985)"], imdb=["tt0116191", "tt0118308", ""])
    theirs = dataset(titles=["Emma (1996)", "Up (2009)", "Emma (1996)"], imdb=["tt0118308", "", ""])
    matches = match_films(ours.items, theirs.items)
    assert matches[["item", "how"]].to_numpy().tolist() == [
        ["2", "imdb"],
        ["", "other film"],
        ["1", "title"],
    ]
    assert match_films(ours.items, theirs.items[2:])["how"].tolist() == ["ambiguous"]


def test_users_stay_apart_and_the_rest_is_reported(caplog):
    ours = dataset([(7, 1, "mine")], [(7, 1, 5), ("ml-10m:7", 2, 4)], OURS)
    theirs = dataset(
        [(7, 1, "heist"), (7, 2, "balloons")], titles=["Heat (1995)", "Up (2009)"], edition="ml-10m"
    )
    with caplog.at_level("INFO", "cinetaxa"):
        joined = join_tags(ours, theirs)
    rows = joined.taggings[["user", "item", "tag"]].to_numpy().tolist()
    assert rows == [["7", "1", "mine"], ["ml-10m::7", "2", "heist"]]
    assert "Joined 1 of the 2 taggings" in caplog.text
    assert "2 is 'Up (2009)', not 'Heat (1995)'" in caplog.text


def test_a_dataset_does_not_count_its_own_tags_twice():
    ours = dataset([(7, 1, "mine")])
    assert len(join_tags(ours, dataset([(7, 1, "mine")])).taggings) == 1


def test_nothing_to_join_is_an_error():
    with pytest.raises(InputError, match="has none"):
        join_tags(dataset(), dataset())
    with pytest.raises(InputError, match="No tagged film"):
        join_tags(dataset(), dataset([(1, 1, "x")], titles=["Up (2009)"]))
