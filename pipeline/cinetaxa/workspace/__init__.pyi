from .changes import Changes as Changes
from .project import Project as Project
from .snapshots import Snapshot as Snapshot
from .summary import Summary as Summary
from .workspace import Workspace as Workspace
