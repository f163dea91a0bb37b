from .clouds import item_clouds as item_clouds
from .folding import Folding as Folding, fold as fold
from .joining import join_tags as join_tags, match_films as match_films
