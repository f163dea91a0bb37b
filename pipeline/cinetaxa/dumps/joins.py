"""Which spooled lines take part in an answer: semi-joins on hashes, repeated until the pools stop growing."""

import numpy as np
from numpy.typing import NDArray

from cinetaxa.dumps.hashes import LITERAL, Hashes, among, distinct, hash_terms
from cinetaxa.dumps.patterns import Pattern
from cinetaxa.dumps.plan import Need, Plan
from cinetaxa.dumps.spool import EDGE, Spool

Edges = NDArray[np.void]
Values = dict[str, Hashes]
"""What each term of a branch may still stand for. A variable that is absent may be anything."""


def kept_lines(plan: Plan, spool: Spool) -> dict[str, Hashes]:
    """For each predicate, the sorted numbers of the lines to keep."""
    pools = {name: distinct(hash_terms(iris)) for name, iris in plan.pools.items()}
    kept = {predicate: np.empty(0, np.uint64) for predicate in plan.predicates}
    # The size of its pool when each need was last met. Those that draw on no pool go first, and only once.
    met = dict.fromkeys(sorted(plan.needs, key=lambda need: need.asked is not None), -1)
    growing = True
    while growing:
        growing = False
        for need, earlier in met.items():
            values = {need.asked[0]: pools[need.asked[1]]} if need.asked else {}
            met[need] = sum(map(len, values.values()))
            if met[need] == earlier:
                continue
            growing = True
            for pattern, edges in _match(need, values, spool):
                kept[pattern.predicate] = distinct(np.concatenate([kept[pattern.predicate], edges["line"]]))
            for variable, pool in need.gives:
                if variable in values:
                    iris = values[variable][values[variable] != LITERAL]
                    pools[pool] = distinct(np.concatenate([pools[pool], iris]))
    return kept


def _match(need: Need, values: Values, spool: Spool) -> list[tuple[Pattern, Edges]]:
    """Go out from what is known, then back, dropping the edges that led nowhere. Narrows `values`."""
    for pattern in need.branch:
        values |= {end: hash_terms([end]) for end in (pattern.subject, pattern.object) if end.startswith("<")}
    waiting, outward = list(need.branch), []
    while waiting:
        pattern = min(waiting, key=lambda pattern: _breadth(pattern, values))
        waiting.remove(pattern)
        parts = [_fitting(edges, pattern, values) for edges in spool.edges(pattern.predicate)]
        edges = np.concatenate([np.empty(0, EDGE), *parts])
        if not len(edges):
            values.clear()
            return []
        _narrow(edges, pattern, values)
        outward.append((pattern, edges))
    matched = [outward.pop()]
    for pattern, edges in reversed(outward):
        matched.append((pattern, _fitting(edges, pattern, values)))
        _narrow(matched[-1][1], pattern, values)
    return matched


def _breadth(pattern: Pattern, values: Values) -> float:
    return min(len(values[end]) if end in values else np.inf for end in (pattern.subject, pattern.object))


def _fitting(edges: Edges, pattern: Pattern, values: Values) -> Edges:
    for column, term in ("subject", pattern.subject), ("object", pattern.object):
        if term in values:
            edges = edges[among(edges[column], values[term])]
    return edges


def _narrow(edges: Edges, pattern: Pattern, values: Values) -> None:
    values[pattern.subject] = distinct(edges["subject"])
    values[pattern.object] = distinct(edges["object"])
