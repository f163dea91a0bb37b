"""The queries and recipes that ship with cinetaxa."""

import tomllib
from pathlib import Path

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
    texts = {name: (TAXONOMIES / f"{name}.toml").read_text(encoding="utf-8") for name in bundled_recipes()}
    return [name for name, text in texts.items() if "link" in tomllib.loads(text)]
