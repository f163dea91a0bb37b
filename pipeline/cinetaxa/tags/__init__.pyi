from .clouds import item_clouds as item_clouds
from .descriptions import (
    film_descriptions as film_descriptions,
    named_items as named_items,
    read_descriptions as read_descriptions,
)
from .display import Cloud as Cloud, Clouds as Clouds, cloud_svg as cloud_svg, cloud_text as cloud_text
from .folding import Folding as Folding, fold as fold
from .guide import Window as Window, rank_guide as rank_guide
from .joining import join_tags as join_tags, match_films as match_films
from .muto import tagging_triples as tagging_triples, write_taggings as write_taggings
from .prediction import predict_tags as predict_tags
from .ranking import RankSettings as RankSettings, Viewer as Viewer, rank as rank
from .tables import read_candidates as read_candidates, read_viewing as read_viewing
from .vocabulary import Vocabulary as Vocabulary
