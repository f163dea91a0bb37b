from .bundle import Origin as Origin
from .exporter import FORMATS as FORMATS, Export as Export, export as export
