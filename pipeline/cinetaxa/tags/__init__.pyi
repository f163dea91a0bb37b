from .clouds import (
    applications as applications,
    collaborative_clouds as collaborative_clouds,
    item_clouds as item_clouds,
    listed as listed,
    personal_weights as personal_weights,
    scaled as scaled,
    sparse as sparse,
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
from .ranking import RankSettings as RankSettings, Viewer as Viewer, rank as rank
from .similarity import (
    Standardised as Standardised,
    neighbours as neighbours,
    profile_scores as profile_scores,
    shares as shares,
)
from .tables import read_candidates as read_candidates, read_viewing as read_viewing
from .vocabulary import (
    HIERARCHY_INFLUENCE as HIERARCHY_INFLUENCE,
    Vocabulary as Vocabulary,
    blend as blend,
    genres_of as genres_of,
)
