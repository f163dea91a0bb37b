from math import log

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, attribute_weights
from tests.recommenders import literal
from tests.recommenders.corpora import dataset_of, graph_of, random_corpus


def weights_by_label(parents, attributes, n_items, beta):
    corpus = Corpus(dataset_of([], n_items), {"t": graph_of("t", parents, attributes)})
    found = attribute_weights(corpus, hierarchy_influence=beta)
    first = found.weights[[0]]
    labels = list(map(corpus.graphs["t"].taxonomy.label, found.concepts))
    return {labels[column]: weight for column, weight in zip(first.indices, first.data, strict=True)}


@settings(max_examples=15)
@given(
    seed=st.integers(0, 99),
    beta=st.sampled_from([0, 0.3, 1]),
    names=st.sampled_from([["freebase"], ["dbpedia", "freebase"]]),
)
def test_agrees_with_the_literal_equations(seed, beta, names):
    corpus = random_corpus(seed, users=1, items=15, concepts=10)
    found = attribute_weights(corpus, taxonomies=names, hierarchy_influence=beta)
    keys = list(zip(found.taxonomy, found.concepts, strict=True))
    for row, expected in enumerate(literal.item_weights(corpus, names, beta).values()):
        weights = found.weights[[row]]
        assert {keys[at]: w for at, w in zip(weights.indices, weights.data, strict=True)} == pytest.approx(
            expected
        )
        assert {keys[at] for at in found.members[[row]].indices} == set(expected)
    assert found.direct.sum() == sum(len(corpus.graphs[name].attributes) for name in names)


def test_some_films_get_the_weights_that_they_have_among_all():
    corpus, films = random_corpus(), np.array([8, 6, 2])
    some, every = (attribute_weights(corpus, hierarchy_influence=0.5, films=rows) for rows in (films, None))
    columns = [every.concepts.index(concept) for concept in some.concepts]
    assert (some.weights.toarray() == every.weights[films][:, columns].toarray()).all()
    assert some.members.nnz == every.members[films].nnz > 0


def test_an_ancestor_counts_once_at_its_shortest_distance():
    parents = {"Film": [], "SF": ["Film"], "Cyberpunk": ["SF", "Film"], "Noir": []}
    own = log(4) / 4
    assert weights_by_label(parents, {1: ["Cyberpunk", "Noir"]}, 4, 0.5) == pytest.approx(
        {"Cyberpunk": own, "Noir": own, "SF": own / 2, "Film": own / 2}
    )


def test_a_direct_ancestor_keeps_its_direct_weight_even_of_zero():
    parents = {"Film": [], "SF": ["Film"], "Cyberpunk": ["SF"]}
    own = log(2) / 3
    assert weights_by_label(parents, {1: ["Cyberpunk", "SF"], 2: ["SF"]}, 2, 0.5) == pytest.approx(
        {"Cyberpunk": own, "SF": 0, "Film": own / 4}
    )


def test_the_top_of_a_deep_chain_is_a_member_though_its_weight_underflows():
    chain = {"0": []} | {str(depth + 1): [str(depth)] for depth in range(10_000)}
    weights = weights_by_label(chain, {1: ["10000"]}, 2, 0.6)
    assert (len(weights), weights["0"]) == (10_001, 0)


def test_no_graph_gives_no_columns():
    assert attribute_weights(random_corpus(taxonomies=()), hierarchy_influence=0.6).weights.shape == (60, 0)


def test_influence_is_a_share():
    with pytest.raises(InputError, match="between 0 and 1"):
        attribute_weights(random_corpus(), hierarchy_influence=2)
