from .corpus import Corpus as Corpus, FilmGraph as FilmGraph
