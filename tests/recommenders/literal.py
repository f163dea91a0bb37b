"""The equations one term at a time, on dictionaries, sharing no code with the package."""

import math
from collections import Counter, defaultdict


def distances(parents, concept):
    found, level, steps = {}, set(parents[concept]), 1
    while level:
        found |= dict.fromkeys(level, steps)
        level = {parent for child in level for parent in parents[child]} - set(found)
        steps += 1
    return found


def item_weights(corpus, names, beta):
    """Equations 1 and 2: item -> (taxonomy, concept) -> weight."""
    direct = defaultdict(set)
    for name in names:
        for item, concept in corpus.graphs[name].attributes.itertuples(index=False):
            direct[item].add((name, concept))
    carriers = Counter(attribute for attributes in direct.values() for attribute in attributes)
    weights = {item: {} for item in corpus.dataset.items["item"]}
    for item, attributes in direct.items():
        above = {
            (name, concept): {
                (name, ancestor): steps
                for ancestor, steps in distances(corpus.graphs[name].taxonomy.parents, concept).items()
                if beta > 0
            }
            for name, concept in attributes
        }
        members = attributes.union(*above.values())
        own = {a: math.log(len(weights) / carriers[a]) / len(members) for a in attributes}
        for a in members - attributes:
            weights[item][a] = sum(beta ** above[b][a] * own[b] for b in attributes if a in above[b])
        weights[item] |= own
    return weights


def ratings_of(dataset):
    """user -> item -> (rating, timestamp)."""
    ratings = defaultdict(dict)
    for user, item, rating, time in dataset.ratings[["user", "item", "rating", "timestamp"]].to_numpy():
        ratings[user][item] = float(rating), time
    return dict(ratings)


def profile(rated, weights, alpha, middle):
    """Equation 4."""
    liked = {item: time for item, (rating, time) in rated.items() if rating > middle}
    found = {}
    for now in sorted(set(liked.values())):
        found = {attribute: weight * (1 - alpha) for attribute, weight in found.items()}
        for item in (item for item, time in liked.items() if time == now):
            for attribute, weight in weights[item].items():
                found[attribute] = found.get(attribute, 0) + weight
    return found


def correlation(first, second):
    """Equation 5."""
    common = first.keys() & second.keys()
    if not common:
        return 0.0
    sides = []
    for weights in first, second:
        mean = math.fsum(weights.values()) / len(weights)
        sides.append([weights[attribute] - mean for attribute in common])
        if math.hypot(*sides[-1]) <= 1e-12 * mean:
            return 0.0
    return (
        math.fsum(x * y for x, y in zip(*sides, strict=True)) / math.hypot(*sides[0]) / math.hypot(*sides[1])
    )


def votes(similarities, ratings, item, k, per_item):
    """Equation 6's numerator and denominator. `similarities` is by other user, in id order."""
    ranked = sorted(similarities, key=lambda user: -round(similarities[user], 9))
    voters = [user for user in (ranked if per_item else ranked[:k]) if item in ratings[user]][:k]
    return (
        sum(similarities[user] * ratings[user][item][0] for user in voters),
        sum(abs(similarities[user]) for user in voters),
    )


def adjusted_cosine(ratings, first, second):
    sides = [
        {
            user: rated[item][0] - sum(rating for rating, _ in rated.values()) / len(rated)
            for user, rated in ratings.items()
            if item in rated
        }
        for item in (first, second)
    ]
    lengths = math.hypot(*sides[0].values()) * math.hypot(*sides[1].values())
    return sum(x * sides[1].get(user, 0) for user, x in sides[0].items()) / lengths if lengths else 0.0
