import pandas as pd
import pytest
from hypothesis import given, strategies as st

from cinetaxa.tags import Folding, Vocabulary, fold, item_clouds
from tests.tags import films


@pytest.mark.parametrize(
    ("step", "one", "other"),
    [
        (Folding.CASE, "Film  Noir", "film noir"),
        (Folding.CASE, "cafe\u0301", "CAFÉ"),
        (Folding.SPELLING, "sci-fi", "Sci Fi"),
        (Folding.SPELLING, "black humour", "black humor"),
        (Folding.SPELLING, "organised crime", "organized crime"),
        (Folding.SPELLING, "Spaß", "spass"),
        (Folding.SPELLING, "Komödie", "komoedie"),
        (Folding.SPELLING, "Almodóvar", "almodovar"),
        (Folding.SPELLING, "rock & roll", "rock and roll!"),
        (Folding.SPELLING, "80's", "80s"),
        (Folding.LEMMAS, "zombies", "zombie"),
        (Folding.LEMMAS, "strong women", "strong woman"),
        (Folding.LEMMAS, "spannende Filme", "spannender Film"),
        (Folding.LEMMAS, "spannende", "spannend"),
        (Folding.LEMMAS, "Komödien", "komödie"),
        (Folding.CONCEPTS, "sci-fi", "Science fiction films"),
        (Folding.CONCEPTS, "dog", "Films about dogs"),
    ],
)
def test_two_tags_meet_at_their_step_and_no_earlier(step, one, other):
    assert [len(fold([one, other], folding)[1]) for folding in Folding] == [1 + (f < step) for f in Folding]


@pytest.mark.parametrize(
    "pair",
    [
        ("007", "7"),
        ("4.5", "45"),
        ("c++", "c#"),
        ("***", "****"),
        ("!", "?"),
        ("poet", "pot"),
        ("war", "sein"),
    ],
)
def test_different_tags_stay_apart(pair):
    assert len(fold(pair, Folding.CONCEPTS)[1]) == 2


@pytest.mark.parametrize("folding", [Folding.SPELLING, Folding.CONCEPTS])
def test_tags_that_look_like_missing_values_stay_text(folding):
    tags = ["NA", "null", "007", "NaN", "None", "1e3"]
    codes, names = fold(tags, folding)
    assert [names[code] for code in codes] == [tag.lower() for tag in tags]


def test_the_most_used_spelling_names_the_tag():
    assert fold(["sci fi", "Sci-Fi", "sci-fi", "scifi"])[1] == ["sci-fi"]
    assert fold(["zombies", "zombies", "zombie"], Folding.LEMMAS)[1] == ["zombies"]


@given(st.lists(st.text("aAöoe -'s1.", min_size=1, max_size=4)), st.randoms())
def test_order_does_not_matter(tags, random):
    def named(tags):
        codes, names = fold(tags)
        return {tag: names[code] for tag, code in zip(tags, codes, strict=True)}

    assert named(tags) == named(random.sample(tags, len(tags)))


def test_a_cloud_counts_each_user_once():
    taggings = [("a", 2, "sci-fi"), ("a", 2, "Sci Fi"), ("b", 2, "Sci-Fi"), ("b", 1, "dark")]
    clouds, names = item_clouds(films.dataset(taggings))
    assert names == ["dark", "sci-fi"]
    assert clouds.toarray().tolist() == [[1, 0], [0, 2], [0, 0], [0, 0], [0, 0]]
    assert item_clouds(films.dataset())[0].shape == (5, 0)


def test_tags_match_concepts_and_gain_their_ancestors():
    corpus = films.corpus([("a", 1, "Cyberpunk"), ("a", 2, "sci-fi"), ("a", 2, "films by genre")])
    vocabulary = Vocabulary([corpus.dataset.taggings["tag"]], corpus, Folding.CONCEPTS)
    assert vocabulary.matches[["tag", "concept"]].to_numpy().tolist() == [
        ["cyberpunk", "http://example.org/genres/Cyberpunk_films"],
        ["sci-fi", "http://example.org/genres/Science_fiction_films"],
    ]
    akira = vocabulary.attribute_clouds(pd.Index(["4"]))
    weights = {vocabulary.names[tag]: weight for tag, weight in zip(akira.indices, akira.data, strict=True)}
    assert weights == pytest.approx({"cyberpunk": 1 / 1.36**0.5, "sci-fi": 0.6 / 1.36**0.5})


def test_accents_are_folded_as_in_titles():
    codes, _ = fold(["Brødre", "brodre", "Łódź", "lodz", "мой", "мои"])
    assert codes.tolist() == [0, 0, 1, 1, 3, 2]
