"""Where the queries and recipes that ship with cinetaxa are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds copies inside the package. A checkout reads the originals, so edits take effect.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parents[1]

QUERIES = _ROOT / "queries"
TAXONOMIES = _ROOT / "taxonomies"


def bundled_recipes() -> list[str]:
    """The names of the recipes that ship with cinetaxa."""
    return sorted(path.stem for path in TAXONOMIES.glob("*.toml"))
