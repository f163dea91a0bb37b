from .changes import Diff as Diff, Move as Move, Relabelling as Relabelling, diff as diff
from .films import film_taxonomy as film_taxonomy
from .graph import Edge as Edge, Taxonomy as Taxonomy
from .recipe import (
    Gates as Gates,
    Recipe as Recipe,
    bundled_recipes as bundled_recipes,
    load_recipe as load_recipe,
)
from .skos import skos_syntax as skos_syntax, write_skos as write_skos
from .walk import extract as extract
