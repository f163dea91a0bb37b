from .clouds import (
    applications as applications,
    item_clouds as item_clouds,
    top_tag_names as top_tag_names,
)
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
from .profiles import profile_clouds as profile_clouds
from .ranking import RankSettings as RankSettings, Viewer as Viewer, rank as rank
from .similarity import (
    StandardisedClouds as StandardisedClouds,
    nearest_clouds as nearest_clouds,
    profile_scores as profile_scores,
    score_terms as score_terms,
)
from .tables import read_candidates as read_candidates, read_viewing as read_viewing
from .vocabulary import (
    HIERARCHY_INFLUENCE as HIERARCHY_INFLUENCE,
    Vocabulary as Vocabulary,
    genres_of as genres_of,
)
