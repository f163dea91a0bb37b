from . import (
    datasets as datasets,
    dumps as dumps,
    evaluation as evaluation,
    exports as exports,
    features as features,
    linking as linking,
    parallel as parallel,
    progress as progress,
    rdf as rdf,
    recommenders as recommenders,
    report as report,
    sparql as sparql,
    storage as storage,
    tags as tags,
    taxonomy as taxonomy,
    workspace as workspace,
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
