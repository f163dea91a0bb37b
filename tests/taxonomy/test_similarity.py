"""Similarity of concepts and films, against published examples and a version that lists every path."""

import math
import random
from itertools import pairwise, product

import pytest

from cinetaxa.errors import InputError
from cinetaxa.taxonomy import Taxonomy, film_counts
from cinetaxa.taxonomy.similarity import MEASURES, ConceptSimilarity


def taxonomy_of(*chains):
    """A taxonomy from chains of names, each from the top down."""
    parents = {name: set() for chain in chains for name in chain.split()}
    for parent, child in (pair for chain in chains for pair in pairwise(chain.split())):
        parents[child].add(parent)
    return Taxonomy("test", (chains[0].split()[0],), {c: tuple(sorted(p)) for c, p in parents.items()}, {})


def test_lins_hill_and_coast():
    """Lin (1998), "An information-theoretic definition of similarity", figure 2: the similarity is 0.59."""
    graph = taxonomy_of("entity inanimate natural formation elevation hill", "formation shore coast")
    shares = {"entity": 0.395, "inanimate": 0.167, "natural": 0.0163, "formation": 0.00176}
    shares |= {"elevation": 0.000113, "shore": 0.0000836, "hill": 0.0000189, "coast": 0.0000216}
    measures = ConceptSimilarity(graph, {name: round(p * 10**7) for name, p in shares.items()}, 10**7)
    assert measures.between("hill", "coast", "lin") == (pytest.approx(0.59, abs=0.005), "formation")


def test_nltks_dog_and_cat():
    """NLTK's WordNet how-to gives 0.2 and 0.857. A dog has two parents, and the second is a short cut."""
    graph = taxonomy_of(
        "entity physical object whole living organism animal chordate vertebrate mammal placental carnivore",
        "carnivore canine dog",
        "carnivore feline cat",
        "animal domestic dog",
    )
    measures = ConceptSimilarity(graph, dict.fromkeys(graph.parents, 1), 1)
    assert measures.between("dog", "cat", "path") == (0.2, "carnivore")
    assert measures.between("dog", "cat", "wu-palmer") == (pytest.approx(0.857, abs=0.0005), "carnivore")


def ways_up(graph, concept):
    yield [concept]
    for parent in graph.parents[concept]:
        yield from ([concept, *way] for way in ways_up(graph, parent))


def literal(graph, films, first, second, measure):
    """The value that each common ancestor gives."""

    def share(concept):
        below = [any(way[-1] == concept for c in own for way in ways_up(graph, c)) for own in films.values()]
        return sum(below) / len(below)

    values = {}
    for one, other in product(ways_up(graph, first), ways_up(graph, second)):
        if (top := one[-1]) != other[-1]:
            continue
        n1, n2, n3 = len(one) - 1, len(other) - 1, max(map(len, ways_up(graph, top)))
        if measure == "path":
            value = 1 / (n1 + n2 + 1)
        elif measure == "wu-palmer":
            value = 2 * n3 / (n1 + n2 + 2 * n3)
        elif first == second == top:
            value = 1
        elif share(first) * share(second) in (0, 1):
            value = 0
        else:
            value = 2 * math.log(share(top)) / (math.log(share(first)) + math.log(share(second)))
        values[top] = max(value, values.get(top, 0))
    return values


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("measure", MEASURES)
def test_polyhierarchies_with_orphans_agree_with_the_literal_version(seed, measure):
    draw, names = random.Random(seed), list("abcdefghi")
    parents = {
        name: tuple(draw.sample(names[:at], min(at, draw.choice([0, 1, 1, 2, 3]))))
        for at, name in enumerate(names)
    }
    graph = Taxonomy("test", ("a",), parents, {})
    films = {str(film): draw.sample(names, draw.randint(1, 3)) for film in range(5)}
    counts = film_counts(graph, [(film, concept) for film, own in films.items() for concept in own])
    measures, best = ConceptSimilarity(graph, counts, len(films)), {}
    for pair in product(names, names):
        values, found = literal(graph, films, *pair, measure), measures.between(*pair, measure)
        best[pair] = max(values.values(), default=0)
        assert found.similarity == pytest.approx(best[pair]) and 0 <= found.similarity <= 1
        assert values[found.ancestor] == pytest.approx(best[pair]) if values else found.ancestor is None
    for one, other in product(films.values(), repeat=2):
        there = sum(max(best[a, b] for b in other) for a in one) / len(one)
        back = sum(max(best[a, b] for a in one) for b in other) / len(other)
        assert measures.between_sets(one, other, measure).similarity == pytest.approx((there + back) / 2)


def test_of_equally_good_ancestors_the_rarest_is_named():
    graph = taxonomy_of("root common x", "root rare x", "common y", "rare y", "facet z")
    counts = {"root": 9, "common": 8, "rare": 2, "x": 1, "y": 1, "facet": 1, "z": 1}
    measures = ConceptSimilarity(graph, counts, 9)
    assert measures.between("x", "y", "path") == (1 / 3, "rare")
    assert [measures.between("x", "z", measure) for measure in MEASURES] == [(0, None)] * 3
    with pytest.raises(InputError, match="Choose from path, wu-palmer, lin"):
        measures.between("x", "y", "cosine")
