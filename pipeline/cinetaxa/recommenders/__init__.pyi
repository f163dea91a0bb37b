from .base import Recommender as Recommender
