from .candidates import read_candidates as read_candidates
from .clouds import (
    applications as applications,
    item_clouds as item_clouds,
    top_tag_names as top_tag_names,
)
from .concepts import TagConcepts as TagConcepts
from .descriptions import (
    film_descriptions as film_descriptions,
    read_descriptions as read_descriptions,
)
from .display import (
    cloud_svg as cloud_svg,
    cloud_text as cloud_text,
    ranking_text as ranking_text,
)
from .folding import Folding as Folding, fold as fold
from .guide import Window as Window, rank_guide as rank_guide
from .joining import join_tags as join_tags, match_films as match_films
from .lemmas import lemma_process as lemma_process, using_lemmas as using_lemmas
from .lookup import Cloud as Cloud, Clouds as Clouds
from .muto import tagging_triples as tagging_triples, write_taggings as write_taggings
from .popularity import popularity_prior as popularity_prior
from .prediction import predict_tags as predict_tags
from .profiles import profile_clouds as profile_clouds, rarity_clouds as rarity_clouds
from .ranking import RankSettings as RankSettings, Viewer as Viewer, rank as rank
from .similarity import (
    StandardisedClouds as StandardisedClouds,
    cosines as cosines,
    dense_profiles as dense_profiles,
    nearest_clouds as nearest_clouds,
    profile_scores as profile_scores,
    score_terms as score_terms,
    summed_profiles as summed_profiles,
)
from .vocabulary import (
    HIERARCHY_INFLUENCE as HIERARCHY_INFLUENCE,
    Vocabulary as Vocabulary,
    genres_of as genres_of,
    telling_tags as telling_tags,
)
