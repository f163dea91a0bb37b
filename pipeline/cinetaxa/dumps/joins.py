"""Selecting the spooled lines to keep, by semi-joins on hashes that repeat until the pools stop growing."""

import numpy as np
from numpy.typing import NDArray

from cinetaxa.dumps.hashes import LITERAL, Hashes, distinct, hash_terms, is_member
from cinetaxa.dumps.patterns import TriplePattern
from cinetaxa.dumps.plan import BranchPlan, SlicePlan
from cinetaxa.dumps.spool import EDGE, LineSpool

Edges = NDArray[np.void]
Bindings = dict[str, Hashes]
"""What each term of a branch may still stand for. A variable that is absent may be anything."""


def kept_lines(plan: SlicePlan, spool: LineSpool) -> dict[str, Hashes]:
    """For each predicate, the sorted numbers of the lines to keep."""
    pools = {name: distinct(hash_terms(iris)) for name, iris in plan.pools.items()}
    kept: dict[str, list[Hashes]] = {predicate: [np.empty(0, np.uint64)] for predicate in plan.predicates}
    # Each branch is joined with each member of its pool once. Those with no pool go first.
    joined: dict[BranchPlan, Hashes] = {}
    ordered = sorted(dict.fromkeys(plan.branch_plans), key=lambda branch_plan: branch_plan.reads is not None)
    growing = True
    while growing:
        growing = False
        for branch_plan in ordered:
            members = pools[branch_plan.reads[1]] if branch_plan.reads else np.empty(0, np.uint64)
            earlier, joined[branch_plan] = joined.get(branch_plan), members
            if earlier is not None and len(earlier) == len(members):
                continue
            growing = True
            new = members if earlier is None else members[~is_member(members, earlier)]
            values = {branch_plan.reads[0]: new} if branch_plan.reads else {}
            for pattern, edges in _match(branch_plan, values, spool):
                kept[pattern.predicate].append(edges["line"].copy())
            for variable, pool in branch_plan.adds_to:
                if variable in values:
                    iris = values[variable][values[variable] != LITERAL]
                    pools[pool] = distinct(np.concatenate([pools[pool], iris]))
    return {predicate: distinct(np.concatenate(lines)) for predicate, lines in kept.items()}


def _match(branch_plan: BranchPlan, values: Bindings, spool: LineSpool) -> list[tuple[TriplePattern, Edges]]:
    """The edges that match each pattern of a branch, by a forward and a backward pass. Narrows `values`."""
    for pattern in branch_plan.branch:
        values |= {end: hash_terms([end]) for end in (pattern.subject, pattern.object) if end.startswith("<")}
        if pattern.objects is not None and pattern.object not in values:
            values[pattern.object] = distinct(hash_terms(pattern.objects))
    if not all(map(len, values.values())) or not all(spool.has(p.predicate) for p in branch_plan.branch):
        values.clear()
        return []
    waiting, outward = list(branch_plan.branch), []
    while waiting:
        pattern = min(waiting, key=lambda pattern: _candidate_count(pattern, values))
        waiting.remove(pattern)
        parts = [_matching_edges(edges, pattern, values) for edges in spool.edges(pattern.predicate)]
        edges = np.concatenate([np.empty(0, EDGE), *parts])
        if not len(edges):
            values.clear()
            return []
        _narrow(edges, pattern, values)
        outward.append((pattern, edges))
    matched = [outward.pop()]
    for pattern, edges in reversed(outward):
        matched.append((pattern, _matching_edges(edges, pattern, values)))
        _narrow(matched[-1][1], pattern, values)
    return matched


def _candidate_count(pattern: TriplePattern, values: Bindings) -> float:
    return min(len(values[end]) if end in values else np.inf for end in (pattern.subject, pattern.object))


def _matching_edges(edges: Edges, pattern: TriplePattern, values: Bindings) -> Edges:
    for column, term in ("subject", pattern.subject), ("object", pattern.object):
        if term in values:
            edges = edges[is_member(edges[column], values[term])]
    return edges


def _narrow(edges: Edges, pattern: TriplePattern, values: Bindings) -> None:
    values[pattern.subject] = distinct(edges["subject"])
    values[pattern.object] = distinct(edges["object"])
