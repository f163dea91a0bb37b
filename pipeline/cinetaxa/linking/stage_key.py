"""The hash by which stored links are known to be current. It loads none of the linker."""

from cinetaxa.storage import digest, digest_file
from cinetaxa.taxonomy import Recipe, bundled_recipes, default_recipe, load_recipe


def intermediate_recipe(recipe: Recipe) -> Recipe | None:
    """The recipe whose owl:sameAs statements lead to this source; None if it needs none and names none."""
    if "link/films" in recipe.query_files and not recipe.link.through:
        return None
    return load_recipe(recipe.link.through or default_recipe())


def _finds_links(role: str) -> bool:
    return role.startswith("link/") and role not in ("link/facts", "link/people")


def linker_inputs(recipe: Recipe) -> str:
    """A hash of all that linking takes from recipes, wherever their files are kept.

    That is this recipe's link queries, those of the recipe that it goes through, and the IRI rules of this
    recipe and of the bundled ones.
    """
    queries = [
        {role: digest_file(path) for role, path in each.query_files.items() if _finds_links(role)}
        for each in (recipe, intermediate_recipe(recipe))
        if each
    ]
    settings = [
        [each.name, each.link.model_dump(exclude={"queries", "inherited", "order"})]
        for each in (recipe, *map(load_recipe, bundled_recipes()))
    ]
    return digest([queries, settings])
