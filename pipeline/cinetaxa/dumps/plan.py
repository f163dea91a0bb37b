"""The plan of a slice: the branches of a recipe's queries, and the IRIs that each will be asked about.

A pool is a set of IRIs, either concepts or films, that some queries find and others are asked about.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

from cinetaxa.dumps.patterns import COMPUTED, Branch, TriplePattern, query_shape
from cinetaxa.rdf import urn
from cinetaxa.sparql import Query
from cinetaxa.taxonomy import Recipe

CONCEPTS, FILMS = "concepts", "films"

# The columns whose IRIs are asked about in turn.
_WALK_COLUMNS = {"concept": CONCEPTS, "child": CONCEPTS, "parent": CONCEPTS, "film": FILMS}
_LINK_COLUMNS = {"film": FILMS, "redirect": FILMS, "alias": FILMS, "second": FILMS, "third": FILMS}
_LOOKUPS = ("link/names", "link/addresses", "link/search")


@dataclass(frozen=True)
class BranchPlan:
    """One branch of a query, with the pool that it reads and the pools that it adds to."""

    branch: Branch
    reads: tuple[str, str] | None
    """A variable, and the pool of IRIs that fills it."""
    adds_to: tuple[tuple[str, str], ...]
    """Variables, and the pools that their values join."""


@dataclass(frozen=True)
class LineFilter:
    """The limits that all uses of one predicate share, as `TriplePattern` describes them. None allows all."""

    objects: frozenset[str] | None
    languages: frozenset[str] | None
    subject_starts: frozenset[str] | None
    object_starts: frozenset[str] | None


@dataclass(frozen=True)
class SlicePlan:
    """The branches, the starting pools and the predicates of a slice. IRIs keep their angle brackets."""

    branch_plans: list[BranchPlan]
    pools: dict[str, set[str]]
    predicates: dict[str, LineFilter]


def plan_slice(recipe: Recipe) -> SlicePlan:
    """Plan a recipe's slice. It keeps the whole hierarchy, so as to serve any root, depth and exclusions."""
    files = recipe.query_files
    queries = recipe.read_queries() | {
        role: Query.read(files[role]) for role in files if role.startswith("link/")
    }
    pools = {CONCEPTS: {f"<{root}>" for root in recipe.roots}, FILMS: set()}
    branch_plans = []
    if facts := queries.pop("link/facts", None):
        branch_plans += _fact_plans(recipe, facts)
    for role, query in queries.items():
        shape = query_shape(query)
        if role in _LOOKUPS and "link/films" in queries:  # they find only films that this one lists
            branch_plans += _lookup_plans(query, shape.branches)
            continue
        asked = (f"?{query.slot}", pool) if query.slot and (pool := _input_pool(role, queries)) else None
        gives = []
        for column, joined in (_LINK_COLUMNS if role.startswith("link/") else _WALK_COLUMNS).items():
            for origin in shape.origins(f"?{column}") if column in query.columns else ():
                if origin.startswith("<"):
                    pools[joined].add(origin)
                else:
                    gives.append((origin, joined))
        branch_plans += [BranchPlan(branch, asked, tuple(sorted(gives))) for branch in shape.branches]
    # No line shows which IRIs a query computes, so their pool may hold any.
    unbounded = {pool for each in branch_plans for origin, pool in each.adds_to if origin == COMPUTED}
    branch_plans = [
        replace(each, reads=None) if each.reads and each.reads[1] in unbounded else each
        for each in branch_plans
    ]
    patterns = [pattern for branch_plan in branch_plans for pattern in branch_plan.branch]
    predicates = sorted({pattern.predicate for pattern in patterns})
    return SlicePlan(
        branch_plans,
        pools,
        {name: _line_filter([p for p in patterns if p.predicate == name]) for name in predicates},
    )


def _lookup_plans(query: Query, branches: list[Branch]) -> list[BranchPlan]:
    """What a lookup reads about films. Names are of use in the languages in which it asks for them."""
    tags = frozenset(text.rpartition('"@')[2].lower() for text in query.value_templates if '"@' in text)
    about_films = [
        tuple(
            pattern._replace(languages=tags) if tags and pattern.object == f"?{query.slot}" else pattern
            for pattern in branch
            if "?film" in (pattern.subject, pattern.object)
        )
        for branch in branches
    ]
    return [BranchPlan(branch, ("?film", FILMS), ()) for branch in about_films if branch]


def _fact_plans(recipe: Recipe, facts: Query) -> list[BranchPlan]:
    """The branches of the facts query for each hop of each relation, after the hops that lead to it."""
    paths = {*recipe.people.values(), *recipe.facts.values()}
    stand_in, subject = urn("predicate"), f"?{facts.slot}"
    shape = query_shape(facts.given(predicate=[stand_in], language=recipe.language or "en"))
    plans = []
    for path in sorted({whole[:length] for whole in paths for length in range(1, len(whole) + 1)}):
        nodes = [*(f"?.hop{number}" for number in range(len(path) - 1)), subject]
        for *earlier, last in product(*path):
            way = [TriplePattern(nodes[at], f"<{iri}>", nodes[at + 1]) for at, iri in enumerate(earlier)]
            for branch in shape.branches:
                hop = [p._replace(predicate=p.predicate.replace(stand_in, last)) for p in branch]
                plans.append(BranchPlan((*way, *hop), (nodes[0], FILMS), ()))
    return plans


def _input_pool(role: str, queries: dict[str, Query]) -> str | None:
    """The pool that fills a query's VALUES block, or None if it may be asked about anything."""
    if role == "labels":
        return CONCEPTS
    if role == "attributes":  # where no query lists the films, a film is whatever has attributes
        return FILMS if "link/films" in queries else None
    return None if role in ("children", "parents", "link/imdb", "link/tmdb", *_LOOKUPS) else FILMS


def _line_filter(uses: list[TriplePattern]) -> LineFilter:
    def united(limits: Iterable[frozenset[str] | None]) -> frozenset[str] | None:
        given = list(limits)
        return None if None in given else frozenset().union(*filter(None, given))

    return LineFilter(
        united(frozenset([use.object]) if use.object.startswith("<") else use.objects for use in uses),
        united(use.languages for use in uses),
        united(use.subject_starts for use in uses),
        united(use.object_starts for use in uses),
    )
