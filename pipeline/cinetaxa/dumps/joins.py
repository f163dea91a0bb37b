"""Selecting the spooled lines to keep, by semi-joins on hashes that repeat until the pools stop growing."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from cinetaxa.dumps.hashes import LITERAL, Hashes, distinct, hash_terms, is_member
from cinetaxa.dumps.patterns import TriplePattern
from cinetaxa.dumps.plan import BranchPlan, SlicePlan
from cinetaxa.dumps.spool import LineSpool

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
    matcher, growing = _Matcher(spool), True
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
            for pattern, edges in matcher.match(branch_plan, values):
                kept[pattern.predicate].append(edges["line"].copy())
            for variable, pool in branch_plan.adds_to:
                if variable in values:
                    iris = values[variable][values[variable] != LITERAL]
                    if len(grown := distinct(np.concatenate([pools[pool], iris]))) > len(pools[pool]):
                        pools[pool] = grown
    return {predicate: distinct(np.concatenate(lines)) for predicate, lines in kept.items()}


class _Matcher:
    """Matches branches against the spooled edges."""

    def __init__(self, spool: LineSpool):
        self._spool = spool
        # Most branches start by reading one predicate of the same films. The key's arrays are kept alive.
        self._about: dict[tuple[str, int], tuple[Edges, Hashes]] = {}

    def match(self, branch_plan: BranchPlan, values: Bindings) -> list[tuple[TriplePattern, Edges]]:
        """The edges that match each of its patterns, by a forward and a backward pass. Narrows `values`."""
        branch = branch_plan.branch
        for pattern in branch:
            values |= {
                end: hash_terms([end]) for end in (pattern.subject, pattern.object) if end.startswith("<")
            }
            if pattern.objects is not None and pattern.object not in values:
                values[pattern.object] = distinct(hash_terms(pattern.objects))
        uses = Counter(end for pattern in branch for end in (pattern.subject, pattern.object))
        uses.update(variable for variable, _ in branch_plan.adds_to)
        joins = {term for term, count in uses.items() if count > 1}
        waiting, outward = list(branch), []
        possible = all(map(len, values.values())) and all(self._spool.has(each.predicate) for each in branch)
        while possible and waiting:
            pattern = min(waiting, key=lambda pattern: _candidate_count(pattern, values))
            waiting.remove(pattern)
            edges = self._edges(pattern, values)
            possible = len(edges) > 0
            _narrow(edges, pattern, values, joins)
            outward.append((pattern, edges, dict(values)))
        if not possible:
            values.clear()
            return []
        matched = []
        for pattern, edges, before in reversed(outward):
            shrunk = {term: now for term, now in values.items() if len(now) < len(before.get(term, ()))}
            if len(fewer := _matching_edges(edges, pattern, shrunk)) < len(edges):
                _narrow(fewer, pattern, values, joins)
            matched.append((pattern, fewer))
        return matched

    def _edges(self, pattern: TriplePattern, values: Bindings) -> Edges:
        subjects = values.get(pattern.subject)
        if subjects is None:
            return self._read(pattern, values)
        key = pattern.predicate, id(subjects)
        if key not in self._about:
            self._about[key] = self._read(pattern, {pattern.subject: subjects}), subjects
        others = {term: iris for term, iris in values.items() if term != pattern.subject}
        return _matching_edges(self._about[key][0], pattern, others)

    def _read(self, pattern: TriplePattern, values: Bindings) -> Edges:
        parts = [_matching_edges(edges, pattern, values) for edges in self._spool.edges(pattern.predicate)]
        return np.concatenate(parts)


def _candidate_count(pattern: TriplePattern, values: Bindings) -> float:
    return min(len(values[end]) if end in values else np.inf for end in (pattern.subject, pattern.object))


def _matching_edges(edges: Edges, pattern: TriplePattern, values: Bindings) -> Edges:
    for column, term in ("subject", pattern.subject), ("object", pattern.object):
        if term in values:
            edges = edges[is_member(edges[column], values[term])]
    return edges


def _narrow(edges: Edges, pattern: TriplePattern, values: Bindings, joins: set[str]) -> None:
    """Narrow the `values` of the pattern's join variables to those that these edges hold."""
    for column, term in ("subject", pattern.subject), ("object", pattern.object):
        if term in joins:
            left = distinct(edges[column])
            if term not in values or len(left) < len(values[term]):
                values[term] = left
