from .attributes import Attributes as Attributes, attribute_weights as attribute_weights
from .corpus import Corpus as Corpus, FilmGraph as FilmGraph
from .matrices import (
    scale_rows as scale_rows,
    sparse_matrix as sparse_matrix,
    unit_rows as unit_rows,
    with_values as with_values,
)
from .paths import ConceptPath as ConceptPath, SharedConceptPaths as SharedConceptPaths
