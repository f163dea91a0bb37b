"""How often a parent inferred from a name is right, on Wikipedia's real category edges.

Each category whose parents are known is treated as an orphan. An inferred edge is exact if Wikipedia has
it, and implied if Wikipedia has it or a path to the same effect. The crawl is partial, so some paths are
missing from it and the second share is a lower bound.

    python benchmarks/orphans.py [DATA] [--misses]
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import networkx

from cinetaxa.rdf import name_of
from cinetaxa.sparql import Access, Query, open_source
from cinetaxa.taxonomy import Edge, load_recipe
from cinetaxa.taxonomy.recipe_tables import Rule
from cinetaxa.taxonomy.repair import infer_parents


def real_parents(data: Path) -> dict[str, set[str]]:
    """Every edge of the crawl: the recipe's own upward query, less its VALUES block."""
    text = load_recipe("dbpedia").read_queries()["parents"].text.replace("VALUES ?child { }", "")
    parents = defaultdict(set)
    with (
        tempfile.TemporaryDirectory() as cache,
        open_source([data / "dbpedia" / "broader-wikipedia.nt.gz"], Access(Path(cache))) as source,
    ):
        for child, parent, _ in source.select(Query.parse(text, "edges")):
            parents[child].add(parent)
    return dict(parents)


def inferred(parents: Mapping[str, set[str]], rules: Sequence[Rule]) -> list[Edge]:
    """The edges that the rules infer when each category is treated as an orphan."""
    known = set(parents).union(*parents.values())
    return sorted((c, parent) for c in parents for parent in infer_parents(c, rules, known.__contains__))


def misses(parents: Mapping[str, set[str]], edges: Sequence[Edge]) -> list[Edge]:
    """The inferred edges that no path of the crawl implies."""
    crawl = networkx.from_dict_of_lists(parents, create_using=networkx.DiGraph)
    return [(child, parent) for child, parent in edges if not networkx.has_path(crawl, child, parent)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--misses", action="store_true", help="list the edges that the crawl does not imply")
    arguments = parser.parse_args()
    parents, rules = real_parents(arguments.data), load_recipe("dbpedia").repair.rules
    edges = inferred(parents, rules)
    groups = {
        "All rules": edges,
        "All rules, names with `film`": [edge for edge in edges if "film" in name_of(edge[0]).lower()],
        **{f"Rule {number} alone": inferred(parents, [rule]) for number, rule in enumerate(rules, 1)},
    }
    print("| | Inferred | Exact | Implied |\n|---|---|---|---|")
    for name, group in groups.items():
        exact = sum(parent in parents[child] for child, parent in group)
        implied = len(group) - len(misses(parents, group))
        shares = (f"{count} ({count / len(group):.1%})" if group else "" for count in (exact, implied))
        print(f"| {name} | {len(group)} | {' | '.join(shares)} |")
    if arguments.misses:
        for child, parent in misses(parents, edges):
            print(f"{name_of(child)} < {name_of(parent)}")


if __name__ == "__main__":
    main()
