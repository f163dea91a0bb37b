from .api.links import Links as Links
from .api.querying import Triples as Triples
from .api.source_check import check_source as check_source
from .api.sweeps import Sweeps as Sweeps
from .api.tags import Tags as Tags
from .api.taxonomies import Taxonomies as Taxonomies
from .changes import Changes as Changes
from .demo import run_demo as run_demo
from .gate.results import GateError as GateError, GateResult as GateResult
from .pipeline.summary import Extraction as Extraction, Summary as Summary
from .project import Project as Project
from .store.pruning import Pruning as Pruning
from .store.snapshots import Snapshot as Snapshot
from .store.state import Deployment as Deployment
from .workspace import Workspace as Workspace
