from .attributes import Attributes as Attributes, attribute_weights as attribute_weights
from .corpus import Corpus as Corpus, FilmGraph as FilmGraph
