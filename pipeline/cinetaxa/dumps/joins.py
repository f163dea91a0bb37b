"""Selecting the spooled lines to keep, by semi-joins on hashes that repeat until the pools stop growing."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from cinetaxa.dumps.arrays import THREADS
from cinetaxa.dumps.hashes import LITERAL, Hashes, distinct, hash_terms, is_member
from cinetaxa.dumps.patterns import TriplePattern
from cinetaxa.dumps.plan import BranchPlan, SlicePlan
from cinetaxa.dumps.spool import LineSpool
from cinetaxa.parallel import map_on_threads

Edges = NDArray[np.void]
Bindings = dict[str, Hashes]
"""What each term of a branch may still stand for. A variable that is absent may be anything."""


def kept_lines(plan: SlicePlan, spool: LineSpool) -> dict[str, Hashes]:
    """For each predicate, the sorted numbers of the lines to keep."""
    pools = {name: _Pool(hash_terms(iris)) for name, iris in plan.pools.items()}
    kept: dict[str, list[Hashes]] = {predicate: [np.empty(0, np.uint64)] for predicate in plan.predicates}
    possible = [each for each in plan.branch_plans if all(spool.has(p.predicate) for p in each.branch)]
    # Each branch is joined with each member of its pool once. Those with no pool go first.
    due: dict[BranchPlan, Bindings] = {each: {} for each in possible if not each.reads}
    matcher = _Matcher(spool)
    while True:
        matches = map_on_threads(lambda job: matcher.match(*job), due.items(), threads=THREADS, ahead=THREADS)
        for (branch_plan, values), matched in zip(due.items(), matches, strict=True):
            for pattern, edges in matched:
                kept[pattern.predicate].append(edges["line"].copy())
            for variable, name in branch_plan.adds_to:
                if variable in values:
                    pools[name].add(values[variable])
            values.clear()
        new = {name: pool.take_new() for name, pool in pools.items()}
        due = {each: {each.reads[0]: new[each.reads[1]]} for each in possible if each.reads}
        if not any(map(len, new.values())):
            break
    return {predicate: distinct(np.concatenate(lines)) for predicate, lines in kept.items()}


class _Pool:
    """A growing set of IRIs' hashes."""

    def __init__(self, members: Hashes):
        self._taken = np.array([LITERAL], np.uint64)  # so that it is never new
        self._added = [members]

    def add(self, values: Hashes) -> None:
        self._added.append(values)

    def take_new(self) -> Hashes:
        """The sorted members that no earlier call has returned."""
        added = distinct(np.concatenate(self._added))
        new = added[~is_member(added, self._taken)]
        self._taken, self._added = distinct(np.concatenate([self._taken, new])), [new[:0]]
        return new


class _Matcher:
    """Matches branches against the spooled edges, on several threads at once."""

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
        possible = all(map(len, values.values()))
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
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _candidate_count(pattern: TriplePattern, values: Bindings) -> float:
    return min(len(values[end]) if end in values else np.inf for end in (pattern.subject, pattern.object))


def _matching_edges(edges: Edges, pattern: TriplePattern, values: Bindings) -> Edges:
    for column, term in ("subject", pattern.subject), ("object", pattern.object):
        if term in values:
            edges = edges.compress(is_member(edges[column], values[term]))
    return edges


def _narrow(edges: Edges, pattern: TriplePattern, values: Bindings, joins: set[str]) -> None:
    """Narrow the `values` of the pattern's join variables to those that these edges hold."""
    for column, term in ("subject", pattern.subject), ("object", pattern.object):
        if term in joins:
            left = distinct(edges[column])
            if term not in values or len(left) < len(values[term]):
                values[term] = left
