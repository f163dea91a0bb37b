from .base import RatingPredictor as RatingPredictor, Recommender as Recommender
from .explanations import explain as explain
from .histories import Histories as Histories
from .registry import (
    DEFAULT_MODEL as DEFAULT_MODEL,
    MODELS as MODELS,
    fit as fit,
    model_class as model_class,
    model_settings as model_settings,
)
