"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cinetaxa
from cinetaxa.bundled import linking_recipes
from cinetaxa.errors import InputError

if TYPE_CHECKING:
    from cinetaxa.workspace import Project, Workspace

DEFAULT_WORKSPACE = Path("cinetaxa-workspace")
DEFAULT_RECIPE = "[default: dbpedia]"
PROJECT_FILE = Path("cinetaxa.toml")


def recipe_choices() -> str:
    """The names of the bundled recipes that link films, for help texts."""
    return ", ".join(linking_recipes())


def workspace_was_named(context: typer.Context) -> bool:
    """Whether the user gave `-w`."""
    source = context.get_parameter_source("workspace")
    return source is not None and source.name != "DEFAULT"


def local_project() -> "Project | None":
    """The project file in the current folder, if there is one."""
    return cinetaxa.Project.read(PROJECT_FILE) if PROJECT_FILE.is_file() else None


def open_workspace(path: Path) -> "Workspace":
    """The workspace, under the project file in the current folder. For commands that may ask a source."""
    return cinetaxa.Workspace(path, local_project())


def _or_the_projects(context: typer.Context, workspace: Path) -> Path:
    project = None if workspace_was_named(context) else local_project()
    return Path(project.workspace) if project and project.workspace else workspace


WorkspaceDir = Annotated[
    Path,
    typer.Option(
        "--workspace",
        "-w",
        metavar="DIR",
        callback=_or_the_projects,
        help="The folder for caches, snapshots and models.",
    ),
]
DATA = typer.Argument(
    metavar="DATA", help="A MovieLens folder, zip or edition name, a site's export, or your own files."
)
Data = Annotated[str, DATA]
Sources = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="SRC", help="An endpoint URL, an RDF file or a folder. Repeatable."),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write to this file. Its extension picks the format."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Give the result as JSON.")]
Offline = Annotated[bool, typer.Option("--offline", help="Send no request; replay cached answers.")]
Refresh = Annotated[bool, typer.Option("--refresh", help="Ask endpoints again, whatever is cached.")]
Force = Annotated[
    bool, typer.Option("--force", help="Put the result in service even if the gate rejects it.")
]
MaxDepth = Annotated[int | None, typer.Option(min=1, metavar="N", help="Replace the recipe's depth limit.")]
NoExclusions = Annotated[bool, typer.Option("--no-exclusions", help="Ignore the recipe's exclusions.")]
Overrides = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Links that you fix or forbid.  [default: the workspace's overrides.tsv]"
    ),
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the model. Repeatable.")
]
Dask = Annotated[
    str | None, typer.Option("--dask", metavar="ADDRESS", help="Compute on this Dask scheduler's workers.")
]


def assignments(pairs: Iterable[str] | None) -> dict[str, str]:
    """The values of `--set` by key."""
    values = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set {pair}: write KEY=VALUE, such as neighbours=120.")
        values[key.strip().replace("-", "_")] = value.strip()
    return values
