from . import (
    datasets as datasets,
    evaluation as evaluation,
    features as features,
    linking as linking,
    recommenders as recommenders,
    sparql as sparql,
    tags as tags,
    taxonomy as taxonomy,
)
from .datasets import Dataset as Dataset
from .errors import (
    CheckError as CheckError,
    CinetaxaError as CinetaxaError,
    InputError as InputError,
    SourceError as SourceError,
)
from .taxonomy import Taxonomy as Taxonomy
from .workspace import Project as Project, Workspace as Workspace

__version__: str
