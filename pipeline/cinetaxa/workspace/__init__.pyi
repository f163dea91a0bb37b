from .api.links import Links as Links
from .api.sweeps import Sweeps as Sweeps
from .api.tags import Tags as Tags
from .api.taxonomies import Taxonomies as Taxonomies
from .changes import Changes as Changes
from .demo import run_demo as run_demo
from .pipeline.summary import Extraction as Extraction, Summary as Summary
from .project import Project as Project
from .store.snapshots import Snapshot as Snapshot
from .workspace import Workspace as Workspace
