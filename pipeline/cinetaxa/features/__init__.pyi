from .attributes import Attributes as Attributes, attribute_weights as attribute_weights, filled as filled
from .branches import Paths as Paths, films_under as films_under
from .corpus import Corpus as Corpus, FilmGraph as FilmGraph
