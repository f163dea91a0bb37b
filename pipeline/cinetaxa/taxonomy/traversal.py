"""Linear-time passes over adjacency mappings. None of them recurses."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

Adjacency = Mapping[str, Collection[str]]


def distances(neighbours: Adjacency, starts: Iterable[str], limit: int | None = None) -> dict[str, int]:
    """The fewest steps from any start to all that lies within `limit` steps, nearest first."""
    found = dict.fromkeys(starts, 0)
    queue = list(found)
    for node in queue:
        distance = found[node]
        if distance == limit:
            break
        for neighbour in neighbours.get(node, ()):
            if neighbour not in found:
                found[neighbour] = distance + 1
                queue.append(neighbour)
    return found


def inverted(neighbours: Adjacency) -> dict[str, list[str]]:
    """The same edges the other way round. Nodes that nothing points to are left out."""
    inverse = defaultdict(list)
    for node, others in neighbours.items():
        for other in others:
            inverse[other].append(node)
    return dict(inverse)


def topological(neighbours: Adjacency) -> list[str]:
    """Each node before those it points to. What lies on or behind a cycle is left out."""
    waiting = Counter(other for others in neighbours.values() for other in others)
    order = [node for node in neighbours if node not in waiting]
    for node in order:
        for other in neighbours.get(node, ()):
            waiting[other] -= 1
            if not waiting[other]:
                order.append(other)
    return order


def finishing_order(neighbours: Adjacency) -> list[str]:
    """The nodes in the order in which a depth-first search is done with them."""
    order, seen = [], set()
    path = [("", iter(neighbours))]
    while path:
        for node in path[-1][1]:
            if node not in seen:
                seen.add(node)
                path.append((node, iter(neighbours.get(node, ()))))
                break
        else:
            order.append(path.pop()[0])
    return order[:-1]
