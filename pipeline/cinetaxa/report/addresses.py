"""The addresses of films, concepts and lists inside the page. `assets/data.js` builds the same ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from cinetaxa.report.explorer import Tree


def address(kind: str, name: str, *rest: str) -> str:
    """The fragment that opens a panel. Only the last part may hold a slash.

    >>> address("concept", "curated", "genre/film-noir"), address("film", "a b/c")
    ('#concept/curated/genre/film-noir', '#film/a%20b%2Fc')
    """
    return "/".join([f"#{kind}", quote(name, "!*'():"), *(quote(part, "!*'():/") for part in rest)])


@dataclass(frozen=True)
class Addresses:
    """Finds the address of a film or a concept, which is empty if the report does not hold it."""

    titles: Mapping[str, str]
    trees: Mapping[str, Tree]

    def film(self, item: str, title: str) -> str:
        """A film's address. Its title must match too, since an id can be reused for another film."""
        return address("film", item) if self.titles.get(item) == title else ""

    def concept(self, name: str, iri: str) -> str:
        """The address of a concept in the taxonomy of this name."""
        tree = self.trees.get(name)
        known = tree is not None and iri in tree.taxonomy.parents
        return address("concept", name, iri.removeprefix(tree.base)) if tree and known else ""
