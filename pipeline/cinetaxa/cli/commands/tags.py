"""The `tags` group."""

import sys
from dataclasses import asdict
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json, emit_table
from cinetaxa.errors import InputError
from cinetaxa.tables import TABLE_FORMATS

ExactTags = Annotated[bool, typer.Option("--exact-tags", help="Use no lemmas and match no concepts.")]


class Mode(StrEnum):
    personalized = "personalized"
    collaborative = "collaborative"
    combined = "combined"


def _file(name: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(name, metavar="FILE", help=help)


def _time(text: str | None, option: str) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"{option} {text}: write a time like '2016-05-23 19:30' or 2016-05-23T18:30Z."
        ) from None


def rank(
    candidates: Annotated[Path, _file("--candidates", "item,tag,weight rows, or an XMLTV guide.")],
    user: Annotated[str, typer.Option("--user", metavar="ID", help="Whom to rank for.")],
    taggings: Annotated[Path | None, _file("--taggings", "user,item,tag rows. Default: the run's.")] = None,
    mode: Annotated[
        Mode,
        typer.Option("--mode", help="Whose tags make the profile: personalized, collaborative or combined."),
    ] = Mode.combined,
    k: Annotated[
        int, typer.Option("-k", min=1, metavar="K", help="How many nearest clouds make a score.")
    ] = 3,
    personal_share: Annotated[
        float, typer.Option(metavar="SHARE", help="The personalized part of a combined score.")
    ] = 0.5,
    vocabulary_size: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="How many tags the correlation runs over.  [default: those in use]"
        ),
    ] = None,
    exact_tags: ExactTags = False,
    history: Annotated[Path | None, _file("--history", "Items that the user watched, one a line.")] = None,
    descriptions: Annotated[
        Path | None, _file("--descriptions", "For a guide, item,description rows to learn tags from.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="TIME", help="Rank only programmes that start then or later."),
    ] = None,
    end: Annotated[
        str | None,
        typer.Option("--until", "--to", metavar="TIME", help="Rank only programmes that start before then."),
    ] = None,
    repeats: Annotated[bool, typer.Option("--repeats", help="List every showing of a programme.")] = False,
    n: Annotated[int | None, typer.Option("-n", min=1, metavar="N", help="List only the best N.")] = None,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Rank candidates or a TV guide by how near their tag clouds are to a user's.

    A terminal gets a few columns. A file, a pipe and --json get them all.
    """
    from cinetaxa import tags
    from cinetaxa.workspace import Workspace

    table = Workspace(workspace).tags.rank(
        candidates,
        user,
        taggings=taggings,
        history=history,
        mode=mode.value,
        neighbours=k,
        personal_share=personal_share,
        vocabulary_size=vocabulary_size,
        exact_tags=exact_tags,
        descriptions=descriptions,
        start=_time(start, "--from"),
        end=_time(end, "--until"),
        repeats=repeats,
        n=n,
    )
    if output or as_json or not sys.stdout.isatty():
        emit_table(table, output, as_json=as_json)
    else:
        emit(tags.ranking_text(table))


def predict(
    items: Annotated[
        Path | None,
        typer.Option(
            "--items",
            metavar="IDS.txt",
            help="Predict for these films, one id a line.  [default: those without tags]",
        ),
    ] = None,
    n: Annotated[int, typer.Option("-n", min=1, metavar="N", help="Tags for each film.")] = 5,
    exact_tags: ExactTags = False,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Predict films' tags from their descriptions, attributes and people."""
    from cinetaxa.workspace import Workspace

    table = Workspace(workspace).tags.predict(items, n=n, exact_tags=exact_tags)
    emit_table(table, output, as_json=as_json)


def cloud(
    film: Annotated[str | None, typer.Argument(metavar="[FILM]", help="A title or an id.")] = None,
    user: Annotated[
        str | None, typer.Option("--user", metavar="ID", help="Show this user's cloud, not a film's.")
    ] = None,
    n: Annotated[int, typer.Option("-n", min=1, metavar="N", help="The most tags to show.")] = 40,
    attributes: Annotated[bool, typer.Option("--attributes", help="Show attributes, not tags.")] = False,
    exact_tags: ExactTags = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write a picture (.svg), a table such as .tsv, or text."
        ),
    ] = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Show the tag cloud of a film or a user."""
    from cinetaxa import tags
    from cinetaxa.workspace import Workspace

    found = Workspace(workspace).tags.cloud(
        film, user=user, n=n, attributes=attributes, exact_tags=exact_tags
    )
    suffix = output.suffix.lower() if output else ""
    if as_json:
        emit_json(asdict(found), output)
    elif suffix == ".svg":
        emit(tags.cloud_svg(found), output, "svg")
    elif suffix[1:] in TABLE_FORMATS:
        emit_table(found.to_frame(), output)
    else:
        emit(tags.cloud_text(found), output)


def match(
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List the taxonomy concepts that people's tags name."""
    from cinetaxa.workspace import Workspace

    emit_table(Workspace(workspace).tags.match(), output, as_json=as_json)


def export(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A file in .nt, .ttl, .rdf or .jsonld.  [default: N-Triples on stdout]",
        ),
    ] = None,
    exact_tags: ExactTags = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Write the taggings as RDF, in the MUTO vocabulary."""
    from cinetaxa.workspace import Workspace

    if output:
        Workspace(workspace).tags.export(output, exact_tags=exact_tags)
    else:
        sys.stdout.writelines(Workspace(workspace).tags.triples(exact_tags=exact_tags))


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Rank by tag clouds; predict, show and export tags.")
    for command in rank, predict, cloud, match, export:
        group.command()(command)
    app.add_typer(group, name="tags")
