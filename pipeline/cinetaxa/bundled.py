"""The queries and recipes that ship with cinetaxa."""

import tomllib
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# A wheel holds copies inside the package. A checkout reads the originals, so edits take effect.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parents[1]

QUERIES = _ROOT / "queries"
TAXONOMIES = _ROOT / "taxonomies"


def bundled_recipes() -> list[str]:
    """The names of the recipes that ship with cinetaxa."""
    return sorted(path.stem for path in TAXONOMIES.glob("*.toml"))


def linking_recipes() -> list[str]:
    """The names of the bundled recipes that films can be linked to: those with a `[link]` table."""
    return [name for name in bundled_recipes() if "link" in _values(name)]


def bundled_prefixes() -> dict[str, str]:
    """The namespaces that the bundled recipes declare under `[prefixes]` and `[link]`, by prefix."""
    prefixes: dict[str, str] = {}
    for recipe in map(_values, bundled_recipes()):
        prefixes |= recipe.get("prefixes", {})
        if {"prefix", "namespace"} <= (link := recipe.get("link", {})).keys():
            prefixes[link["prefix"]] = link["namespace"]
    return prefixes


def _values(name: str) -> dict[str, Any]:
    """A bundled recipe's values, unchecked: `load_recipe` needs pydantic, which is slow to import."""
    return tomllib.loads((TAXONOMIES / f"{name}.toml").read_text(encoding="utf-8"))
