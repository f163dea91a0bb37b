"""A small awkward graph, queries on it, and their answers worked out without SPARQL."""

from cinetaxa.sparql import Access, Query, open_source

EX = "http://example.org/"
NAMES = ["Plain", "Été", "Ōsaka", "Жанр", "日本", "😀", "%22Quoted%22", "1990–99", "O'Brien_(a,b)&c"]
PARENTS = [f"{EX}{name}" for name in NAMES]
EDGES = sorted({(PARENTS[(n * step) % 9], f"{EX}{NAMES[n % 9]}_{n}") for n in range(150) for step in (1, 4)})
LABELS = {child: f"{child[len(EX) :]} é" for number, (_, child) in enumerate(EDGES) if number % 3}

TRIPLES = "".join(f"<{child}> <{EX}broader> <{parent}> .\n" for parent, child in EDGES)
TRIPLES += "".join(f'<{child}> <{EX}label> "{label}"@en .\n' for child, label in LABELS.items())
ROWS = [(parent, child, LABELS.get(child)) for parent, child in EDGES]


def query(key, columns, pattern):
    return Query.parse(
        f"# key: {key}\nPREFIX : <{EX}>\nSELECT DISTINCT {columns} WHERE {{ {pattern} }}", "test"
    )


_PATTERN = "?child :broader ?parent OPTIONAL { ?child :label ?label }"
CHILDREN = query("?parent ?child", "?parent ?child ?label", "VALUES ?parent { } " + _PATTERN)
BY_PARENT = query("?parent", "?parent ?child ?label", "VALUES ?parent { } " + _PATTERN)
EVERYTHING = query("?child", "?parent ?child ?label", _PATTERN)


def access(cache, **options):
    """Without real waits between retries."""
    return Access(cache, **{"sleep": lambda seconds: None} | options)


def ask(location, cache, asked=CHILDREN, iris=PARENTS, **options):
    with open_source([location], access(cache, **options)) as source:
        return source.select(asked, iris if asked.slot else None)
