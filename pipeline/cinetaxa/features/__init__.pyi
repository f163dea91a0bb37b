from .attributes import Attributes as Attributes, attribute_weights as attribute_weights
from .branches import films_under as films_under
from .corpus import Corpus as Corpus, FilmGraph as FilmGraph
