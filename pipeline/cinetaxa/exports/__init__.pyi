from .contents import Provenance as Provenance
from .exporter import FORMATS as FORMATS, Export as Export, export as export
