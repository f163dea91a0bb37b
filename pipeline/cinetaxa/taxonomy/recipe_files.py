"""Loading recipes from TOML files, bundled or the user's own, with what they extend."""

import math
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from cinetaxa.bundled import QUERIES, TAXONOMIES, bundled_recipes
from cinetaxa.errors import InputError
from cinetaxa.settings import read_toml
from cinetaxa.taxonomy.recipe import Recipe
from cinetaxa.taxonomy.relations import flattened


def default_recipe() -> str:
    """The name of the bundled recipe that is used when none is named."""
    return next(name for name in bundled_recipes() if load_recipe(name).default)


def in_link_order(recipes: Iterable[Recipe]) -> list[Recipe]:
    """Recipes sorted by `[link] order`. Without one, a recipe takes its bundled namesake's, or comes last."""

    def place(recipe: Recipe) -> float:
        order = recipe.link.order
        if order is None and recipe.name in bundled_recipes():
            order = load_recipe(recipe.name).link.order
        return math.inf if order is None else order

    return sorted(recipes, key=place)


def load_recipe(name_or_path: str | Path) -> Recipe:
    """A bundled recipe by name, or the user's own from a `.toml` file."""
    if (name := str(name_or_path).lower()) in bundled_recipes():
        return _load_bundled(name)
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(
            f"No recipe {name_or_path}: give one of {', '.join(bundled_recipes())}, or a .toml file."
        )
    return Recipe.parse(_read_values(path), str(path))


@cache
def _load_bundled(name: str) -> Recipe:
    path = TAXONOMIES / f"{name}.toml"
    return Recipe.parse(_read_values(path), str(path))


def _read_values(path: Path) -> dict[str, Any]:
    """A recipe file's values, with its queries' paths resolved and what it `extends` merged in."""
    values = read_toml(path)
    values.setdefault("name", "-".join(re.findall(r"\w[\w .-]*(?<! )", path.stem)))
    if isinstance(queries := values.get("queries"), dict):
        values["queries"] = {role: _locate(name, path) for role, name in queries.items()}
    for release in values["releases"] if isinstance(values.get("releases"), list) else ():
        if isinstance(release, dict) and "query" in release:
            release["query"] = _locate(release["query"], path)
    if isinstance(link := values.get("link"), dict) and "queries" in link:
        link["queries"] = _locate(link["queries"], path)
    if "endpoint" in values and "endpoints" in values:
        raise InputError(f"{path}: give `endpoint` or `endpoints`, not both.")
    if (endpoints := values.pop("endpoint", values.get("endpoints"))) is not None:
        values["endpoints"] = endpoints if isinstance(endpoints, list) else [endpoints]
    for key in "people", "facts":
        if isinstance(values.get(key), dict):
            values[key] = dict(flattened(values[key]))
    if (base := values.pop("extends", None)) is not None:
        if base not in bundled_recipes():
            raise InputError(f"{path}: extends: give one of {', '.join(bundled_recipes())}.")
        _inherit(values, _read_values(TAXONOMIES / f"{base}.toml"))
    return values


def _inherit(values: dict[str, Any], base: dict[str, Any]) -> None:
    """Fill in what `values` lacks from the recipe that it extends, table by table."""
    # These two place the base among the other recipes, and say nothing about its source.
    base.pop("default", None)
    base.get("link", {}).pop("order", None)
    if "endpoints" in values:  # another server does not have the bundled one's graph
        base.pop("default_graph", None)
    if "licence" in values:
        base.pop("releases", None)
    if isinstance(values.get("link"), dict) and "link" in base:
        _inherit_linking(values["link"], base)
    for key, inherited in base.items():
        own = values.setdefault(key, inherited)
        if isinstance(own, dict) and isinstance(inherited, dict):
            values[key] = inherited | own


def _inherit_linking(link: dict[str, Any], base: dict[str, Any]) -> None:
    """Let `link` inherit the base's queries file by file, and take from `base` what no longer applies."""
    folder = link.get("queries")
    own = {path.stem for path in folder.glob("*.rq")} if isinstance(folder, Path) else set()
    if "people" in own:
        base.pop("people", None)
    inherited = sorted(base["link"]["queries"].glob("*.rq"))
    namespace = base["link"].get("namespace")
    if "films" in own or link.get("namespace", namespace) != namespace:
        # These are other films, with other IRIs, and the base's lookups would find the wrong ones.
        for key in ("namespace", "prefix", "spellings", "escaped", "through"):
            base["link"].pop(key, None)
        inherited = [path for path in inherited if path.stem not in ("names", "addresses", "search")]
    link["inherited"] = inherited


def _locate(name: object, recipe: Path) -> object:
    """The path of a query file or folder, which lies beside the recipe or among the bundled queries."""
    if not isinstance(name, str):
        return name  # validation says what is wrong with it
    for folder in (recipe.parent, QUERIES):
        if (folder / name).exists():
            return (folder / name).resolve()
    raise InputError(f"{recipe}: {name} is neither beside the recipe nor among the bundled queries.")
