from .base import RatingPredictor as RatingPredictor, Recommender as Recommender
from .explanations import STRUCTURED_COLUMNS as STRUCTURED_COLUMNS, explain as explain
from .histories import Histories as Histories
from .ids import (
    Ids as Ids,
    film_positions as film_positions,
    item_mask as item_mask,
    item_positions as item_positions,
    user_ids as user_ids,
    user_positions as user_positions,
)
from .newcomers import Newcomer as Newcomer
from .ranking import ndcg as ndcg, top_k as top_k
from .registry import (
    DEFAULT_MODEL as DEFAULT_MODEL,
    MODELS as MODELS,
    fit as fit,
    model_class as model_class,
    model_settings as model_settings,
)
from .reranking import Dial as Dial
