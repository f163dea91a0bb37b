import pandas as pd
import pytest
from hypothesis import given, strategies as st

from cinetaxa.curation.building.voting import vote
from cinetaxa.curation.concepts import Concept
from cinetaxa.curation.hierarchy import Hierarchy

CONCEPTS = {
    "genre": Concept("Genre", (), heading=True),
    **{name: Concept(name, ("genre",)) for name in ("comedy", "romance", "war")},
    "farce": Concept("farce", ("comedy",)),
    "romcom": Concept("romcom", ("comedy", "romance")),
}
ABOVE = {name: {name} for name in ("comedy", "romance", "war")}
ABOVE |= {"farce": {"farce", "comedy"}, "romcom": {"romcom", "comedy", "romance"}}
WITNESSES = ["a", "b", "c", "catalogue"]


def literal_members(statements):
    """The module's equations, one film and concept at a time."""
    films = {film for film, *_ in statements}

    def said(witness, film, concept):
        weights = (w for f, c, s, w in statements if (f, s) == (film, witness) and concept in ABOVE[c])
        return max(weights, default=0)

    def knowledge(witness, film):
        tops = sum(said(witness, film, top) > 0 for top in ("comedy", "romance", "war"))
        return min(tops, 1) if witness == "catalogue" else 1 - 0.5**tops

    def habit(witness, concept):
        asked = []
        for film in films:
            others = [other for other in WITNESSES if other != witness and knowledge(other, film)]
            saying = sum(said(other, film, concept) > 0.5 for other in others)
            if knowledge(witness, film) and saying and saying >= len(others) / 2:
                asked.append(said(witness, film, concept) > 0.5)
        return round(sum(asked) / (len(asked) + 2), 3)

    def wins(film, concept):
        say = {witness: 3 if witness == "catalogue" else 1 for witness in WITNESSES}
        support = sum(said(w, film, concept) for w in WITNESSES)
        silent = (w for w in WITNESSES if not said(w, film, concept))
        against = sum(say[w] * knowledge(w, film) * habit(w, concept) for w in silent)
        unknown = not any(knowledge(w, film) for w in WITNESSES if w != "catalogue")
        return support > max(against, 0.5) or said("catalogue", film, concept) > (0 if unknown else 0.5)

    return {(film, c) for film in films for c in ABOVE if all(wins(film, each) for each in ABOVE[c])}


def members(statements):
    rows = [
        (film, concept, source, "attribute", concept, weight) for film, concept, source, weight in statements
    ]
    texts = dict.fromkeys(["item", "concept", "source", "kind", "statement"], "category")
    kinds = texts | {"concept": pd.CategoricalDtype(list(CONCEPTS)), "weight": float}
    judged, _ = vote(pd.DataFrame(rows, columns=list(kinds)).astype(kinds), Hierarchy(CONCEPTS), 3)
    return {
        (row.item, each) for row in judged[judged["accepted"]].itertuples() for each in ABOVE[row.concept]
    }


@given(
    st.lists(
        st.tuples(*map(st.sampled_from, ["123456", list(ABOVE), WITNESSES, [0.5, 1.0, 1.0]])), max_size=60
    ).map(lambda some: some + [(f"agreed {n}", "comedy", w, 1.0) for n in range(6) for w in WITNESSES])
)
def test_the_vote_follows_its_equations(statements):
    assert members(statements) == literal_members(statements)


AGREED = [
    (f"{genre} {n}", genre, w, 1.0) for genre in ("comedy", "war") for n in range(20) for w in WITNESSES
]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ({"a": "war"}, {"war"}),
        ({"a": "war comedy", "b": "comedy"}, {"war", "comedy"}),
        ({"a": "war comedy", "b": "comedy", "catalogue": "comedy"}, {"comedy"}),
        ({"a": "war comedy", "b": "war comedy", "catalogue": "comedy"}, {"comedy"}),
        ({"a": "war", "b": "war", "c": "war", "catalogue": "comedy"}, {"war", "comedy"}),
        ({"a": "farce", "b": "comedy", "catalogue": "comedy"}, {"farce", "comedy"}),
        ({"a": "farce", "catalogue": "war"}, {"war"}),
    ],
)
def test_who_outweighs_whom(said, expected):
    statements = [("x", genre, witness, 1.0) for witness, own in said.items() for genre in own.split()]
    assert {genre for film, genre in members(AGREED + statements) if film == "x"} == expected


def test_no_statements():
    assert members([]) == set()
