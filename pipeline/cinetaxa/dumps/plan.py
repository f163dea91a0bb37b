"""What a recipe needs from a dump: its queries' branches, and which IRIs each will be asked about."""

from dataclasses import dataclass

from cinetaxa.dumps.patterns import Branch, Pattern, shape_of
from cinetaxa.sparql import Query
from cinetaxa.taxonomy import Recipe

CONCEPTS, FILMS = "concepts", "films"

# The columns whose IRIs are asked about in turn.
_WALK_COLUMNS = {"concept": CONCEPTS, "child": CONCEPTS, "parent": CONCEPTS, "film": FILMS}
_LINK_COLUMNS = {"film": FILMS, "redirect": FILMS, "alias": FILMS}


@dataclass(frozen=True)
class Need:
    """One branch of a query."""

    branch: Branch
    asked: tuple[str, str] | None
    """A variable, and the pool of IRIs that fills it."""
    gives: tuple[tuple[str, str], ...]
    """Variables, and the pools that their values join."""


@dataclass(frozen=True)
class Wanted:
    """What a line with some predicate must hold to be of any use. None allows everything."""

    objects: frozenset[str] | None
    languages: frozenset[str] | None


@dataclass(frozen=True)
class Plan:
    """IRIs are spelled with their angle brackets."""

    needs: list[Need]
    pools: dict[str, set[str]]
    predicates: dict[str, Wanted]


def plan_for(recipe: Recipe) -> Plan:
    """The whole hierarchy is kept, so that a slice serves any root, depth and exclusions."""
    files = recipe.query_files
    queries = recipe.read_queries() | {
        role: Query.read(files[role]) for role in files if role.startswith("link/")
    }
    pools = {CONCEPTS: {f"<{root}>" for root in recipe.roots}, FILMS: set()}
    needs = []
    for role, query in queries.items():
        shape = shape_of(query)
        asked = (f"?{query.slot}", pool) if query.slot and (pool := _asked_about(role, queries)) else None
        gives = []
        for column, joined in (_LINK_COLUMNS if role.startswith("link/") else _WALK_COLUMNS).items():
            for origin in shape.origins(f"?{column}") if column in query.columns else ():
                if origin.startswith("<"):
                    pools[joined].add(origin)
                else:
                    gives.append((origin, joined))
        needs += [Need(branch, asked, tuple(sorted(gives))) for branch in shape.branches]
    patterns = [pattern for need in needs for pattern in need.branch]
    predicates = sorted({pattern.predicate for pattern in patterns})
    return Plan(
        needs, pools, {name: _wanted([p for p in patterns if p.predicate == name]) for name in predicates}
    )


def _asked_about(role: str, queries: dict[str, Query]) -> str | None:
    """The pool that fills a query's VALUES block, or None if it may be asked about anything."""
    if role == "labels":
        return CONCEPTS
    if role == "attributes":  # where no query lists the films, a film is whatever has attributes
        return FILMS if "link/films" in queries else None
    return None if role in ("children", "parents", "link/imdb", "link/tmdb") else FILMS


def _wanted(uses: list[Pattern]) -> Wanted:
    objects = frozenset(use.object for use in uses)
    languages = [use.languages for use in uses if use.languages is not None]
    return Wanted(
        objects if all(name.startswith("<") for name in objects) else None,
        frozenset().union(*languages) if len(languages) == len(uses) else None,
    )
