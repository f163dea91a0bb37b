"""The plan of a slice: the branches of a recipe's queries, and the IRIs that each will be asked about.

A pool is a set of IRIs, either concepts or films, that some queries find and others are asked about.
"""

from dataclasses import dataclass
from itertools import product

from cinetaxa.dumps.patterns import Branch, TriplePattern, query_shape
from cinetaxa.rdf import urn
from cinetaxa.sparql import Query
from cinetaxa.taxonomy import Recipe

CONCEPTS, FILMS = "concepts", "films"

# The columns whose IRIs are asked about in turn.
_WALK_COLUMNS = {"concept": CONCEPTS, "child": CONCEPTS, "parent": CONCEPTS, "film": FILMS}
_LINK_COLUMNS = {"film": FILMS, "redirect": FILMS, "alias": FILMS}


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
    """The objects and languages that are of use with one predicate. None allows all."""

    objects: frozenset[str] | None
    languages: frozenset[str] | None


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
        asked = (f"?{query.slot}", pool) if query.slot and (pool := _input_pool(role, queries)) else None
        gives = []
        for column, joined in (_LINK_COLUMNS if role.startswith("link/") else _WALK_COLUMNS).items():
            for origin in shape.origins(f"?{column}") if column in query.columns else ():
                if origin.startswith("<"):
                    pools[joined].add(origin)
                else:
                    gives.append((origin, joined))
        branch_plans += [BranchPlan(branch, asked, tuple(sorted(gives))) for branch in shape.branches]
    patterns = [pattern for branch_plan in branch_plans for pattern in branch_plan.branch]
    predicates = sorted({pattern.predicate for pattern in patterns})
    return SlicePlan(
        branch_plans,
        pools,
        {name: _line_filter([p for p in patterns if p.predicate == name]) for name in predicates},
    )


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
    return None if role in ("children", "parents", "link/imdb", "link/tmdb") else FILMS


def _line_filter(uses: list[TriplePattern]) -> LineFilter:
    objects = frozenset(use.object for use in uses)
    languages = [use.languages for use in uses if use.languages is not None]
    return LineFilter(
        objects if all(name.startswith("<") for name in objects) else None,
        frozenset().union(*languages) if len(languages) == len(uses) else None,
    )
