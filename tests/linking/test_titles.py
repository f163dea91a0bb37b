import pytest
from hypothesis import given, strategies as st

from cinetaxa.datasets import find_item, parse_title, title_key, title_words
from cinetaxa.errors import InputError
from tests.linking.graphs import catalogue


@pytest.mark.parametrize(
    ("text", "main", "alternatives", "year"),
    [
        ("Matrix, The (1999)", "The Matrix", (), 1999),
        ("Matrix  The (1999)", "The Matrix", (), 1999),
        ("Misérables  Les (1995)", "Les Misérables", (), 1995),
        ("Crow, The: Wicked Prayer (2005)", "The Crow: Wicked Prayer", (), 2005),
        ("Avventura, L' (Adventure, The) (1960)", "L'Avventura", ("The Adventure",), 1960),
        ("Vitelloni, I (1953)", "I Vitelloni", (), 1953),
        ("Cry, the Beloved Country (1995)", "Cry, the Beloved Country", (), 1995),
        ("Good, the Bad and the Ugly, The (1966)", "The Good, the Bad and the Ugly", (), 1966),
        ("Seven (a.k.a. Se7en) (1995)", "Seven", ("Se7en",), 1995),
        ("Ran (Chaos) (Revolt) (1985)", "Ran", ("Chaos", "Revolt"), 1985),
        ("(500) Days of Summer (2009)", "(500) Days of Summer", (), 2009),
        ("Babylon 5", "Babylon 5", (), None),
        ("1984 (1956) ", "1984", (), 1956),
        ("Associate, The (L'Associe)(1982)", "The Associate", ("L'Associe",), 1982),
        ("Death Note: Desu nôto (2006–2007)", "Death Note: Desu nôto", (), 2006),
        ("Land Before Time III (1995) (V)", "Land Before Time III", (), 1995),
        ("And God Created&#8230;Woman (1956)", "And God Created…Woman", (), 1956),
        ("Heat [1995]", "Heat", (), 1995),
        ("", "", (), None),
    ],
)
def test_parse_title(text, main, alternatives, year):
    assert parse_title(text) == (main, alternatives, year)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Alien³", "Alien 3"),
        ("The Godfather: Part II", "godfather 2"),
        ("Twelve Monkeys", "12 Monkeys"),
        ("One Hundred and One Dalmatians", "101 Dalmatians"),
        ("Amélie", "AMELIE"),
        ("Romeo + Juliet", "Romeo &amp; Juliet"),
        ("Schindler’s List", "Schindlers List"),
        ("Kjærlighetens kjøtere", "Kjaerlighetens kjotere"),
        ("8½", "8 1/2"),
        ("F/X2", "F/X 2"),
        ("Kill Bill: Vol. I", "Kill Bill Volume 1"),
    ],
)
def test_spellings_share_a_key(one, other):
    assert title_key(one) == title_key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("Rocky II", "Rocky III"), ("Die Hard", "Hard"), ("$", "…"), ("七人の侍", "羅生門")]
)
def test_different_titles_do_not(one, other):
    assert title_key(one) != title_key(other)


@given(st.text(st.characters(max_codepoint=127, exclude_characters="&")))
def test_the_ascii_shortcut_agrees_with_the_general_way(text):
    assert [*title_words(text), "e"] == title_words(f"{text} é")


@given(st.text(st.sampled_from("()[], aThe19.k"), max_size=30), st.integers(1900, 2030))
def test_a_closing_year_is_always_read(text, year):
    assert parse_title(f"X{text} ({year})").year == year


FILMS = catalogue(
    "Matrix, The (1999)",
    "Heat (1995)",
    "Heat (1972)",
    "Seven (a.k.a. Se7en) (1995)",
    "Rocky II (1979)",
    "Star Wars: Episode V - The Empire Strikes Back (1980)",
    "Amélie (2001)",
    "3 (2010)",
    "Death Race 2000 (1975)",
)


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("the matrix", "1"),
        ("The Matirx", "1"),
        ("Heat (1995)", "2"),
        ("heat 1972", "3"),
        ("Se7en", "4"),
        ("rocky 2", "5"),
        ("The Empire Strikes Back", "6"),
        ("amelie (2002)", "7"),
        ("3", "8"),
        ("id:3", "3"),
        ("4", "4"),
        ("Death Race 2000", "9"),
    ],
)
def test_find_item(text, item):
    assert find_item(FILMS, text) == item


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Heat", r"fits 2 films.*1995.*1972"),
        ("Rocky III", r"No film.*Rocky II "),
        ("The Matrix (1950)", r"No film.*Matrix, The"),
        ("Wars", r"No film.*Star Wars"),
        ("", "No film"),
    ],
)
def test_find_item_does_not_guess(text, message):
    with pytest.raises(InputError, match=message):
        find_item(FILMS, text)
