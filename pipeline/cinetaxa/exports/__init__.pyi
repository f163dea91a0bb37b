from .contents import Provenance as Provenance
from .exporter import FORMATS as FORMATS, Export as Export, export as export
from .query_graph import query_triples as query_triples
