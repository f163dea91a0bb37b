"""`cinetaxa taxonomy edit`: correcting `curated`. Each command adds a line to the file of edits."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit

Concept = Annotated[str, typer.Argument(metavar="CONCEPT", help="A label, a synonym or an IRI.")]
Into = Annotated[str, typer.Argument(metavar="INTO", help="The concept that takes its place.")]
Parent = Annotated[str, typer.Argument(metavar="PARENT", help="The new parent, by label, synonym or IRI.")]
Label = Annotated[str, typer.Argument(metavar="LABEL", help="The new label.")]
Added = Annotated[str, typer.Argument(metavar="LABEL", help="A new label, or that of a folded concept.")]
Film = Annotated[str, typer.Argument(metavar="FILM", help="A title, with or without its year, or an id.")]


def _edit(workspace: Path, action: str, *arguments: str) -> None:
    from cinetaxa.workspace import Workspace

    emit(str(Workspace(workspace).taxonomies.edit(action, *arguments)))


def rename(
    concept: Concept, label: Label, workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE
) -> None:
    """Give a concept a new label. Its IRI stays, and its old label still finds it."""
    _edit(workspace, "rename", concept, label)


def hide(concept: Concept, workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE) -> None:
    """Hide a concept, and those below it that have no other parent. Its films stay under its parents."""
    _edit(workspace, "hide", concept)


def merge(concept: Concept, into: Into, workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE) -> None:
    """Give a concept's films, children and names to another."""
    _edit(workspace, "merge", concept, into)


def move(
    concept: Concept, parent: Parent, workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE
) -> None:
    """Make PARENT the only parent of a concept. Its films and children go with it."""
    _edit(workspace, "move", concept, parent)


def add(label: Added, parent: Parent, workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE) -> None:
    """Add a concept, or show a folded one of that label."""
    _edit(workspace, "add", label, parent)


def include(
    film: Film, concept: Concept, workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE
) -> None:
    """Put a film under a concept."""
    _edit(workspace, "include", film, concept)


def exclude(
    film: Film, concept: Concept, workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE
) -> None:
    """Take a film out of a concept and of all below it."""
    _edit(workspace, "exclude", film, concept)


def register(taxonomy: typer.Typer) -> None:
    group = typer.Typer(
        no_args_is_help=True, help="Correct curated. Edits hold at once, and after every refresh."
    )
    for command in (rename, hide, merge, move, add, include, exclude):
        group.command()(command)
    taxonomy.add_typer(group, name="edit")
