from .changes import Diff as Diff, diff as diff
from .checks import Finding as Finding, check as check, finding_lines as finding_lines
from .drawing import tree_dot as tree_dot, tree_svg as tree_svg
from .films import extend_taxonomy as extend_taxonomy, film_taxonomy as film_taxonomy
from .graph import Taxonomy as Taxonomy
from .listings import listing as listing
from .lookup import AmbiguousName as AmbiguousName, UnknownName as UnknownName, unknown_name as unknown_name
from .recipe import Recipe as Recipe
from .recipe_files import (
    bundled_recipes as bundled_recipes,
    default_recipe as default_recipe,
    in_link_order as in_link_order,
    load_recipe as load_recipe,
)
from .recipe_tables import Gates as Gates, LinkSettings as LinkSettings
from .relations import Hops as Hops
from .root_paths import explain as explain, paths as paths
from .similarity import ConceptSimilarity as ConceptSimilarity, Similarity as Similarity
from .skos import (
    PREFIXES as PREFIXES,
    copy_skos as copy_skos,
    licence_triple as licence_triple,
    ntriples as ntriples,
    write_skos as write_skos,
)
from .traversal import (
    Edge as Edge,
    distances as distances,
    inverted as inverted,
    lowest as lowest,
    topological_order as topological_order,
)
from .trees import (
    TreeNode as TreeNode,
    film_counts as film_counts,
    summary as summary,
    tree as tree,
    tree_lines as tree_lines,
)
from .walk_down import extract as extract
