"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.errors import InputError

DEFAULT_WORKSPACE = Path("cinetaxa-workspace")

WorkspaceDir = Annotated[
    Path,
    typer.Option("--workspace", "-w", metavar="DIR", help="The folder for caches, snapshots and models."),
]
Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A MovieLens folder, zip or edition name, or a folder of your own CSV files.",
    ),
]
Sources = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="SRC", help="An endpoint URL, an RDF file or a folder. Repeatable."),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file, not to stdout.")
]
Json = Annotated[bool, typer.Option("--json", help="Report as JSON.")]
Offline = Annotated[bool, typer.Option("--offline", help="Send no request; replay cached answers.")]
Refresh = Annotated[bool, typer.Option("--refresh", help="Ask endpoints again, whatever is cached.")]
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
