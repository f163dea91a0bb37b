"""`cinetaxa taxonomy`: looking into the taxonomies in service."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.commands import taxonomy_edit, taxonomy_history, taxonomy_similarity
from cinetaxa.cli.commands.taxonomy_history import Name, Whole
from cinetaxa.cli.output import emit, emit_json, emit_table
from cinetaxa.errors import CheckError
from cinetaxa.tables import file_format


class Listing(StrEnum):
    CUT = "cut"
    INFERRED = "inferred"
    ORPHANS = "orphans"
    EXCLUDED = "excluded"
    CONCEPTS = "concepts"
    EDGES = "edges"
    MAPPINGS = "mappings"
    FOLDED = "folded"
    EDITS = "edits"


Under = Annotated[
    str | None, typer.Option(metavar="CONCEPT", help="Start here: a label, a local name or an IRI.")
]


def show(
    name: Name = None,
    under: Under = None,
    depth: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Levels to show; 0 for all.  [default: 3; 1 for all of curated]"
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="Children to show of each concept; 0 for all.")
    ] = 8,
    whole: Whole = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Print the tree, with the films at or below each concept. An output file in .svg or .dot draws it."""
    from cinetaxa.workspace import Workspace

    form = file_format(output, ["json"] if as_json else ["txt", "json", "svg", "dot"])
    tree = Workspace(workspace).taxonomies.show(
        name, under=under, depth="auto" if depth is None else depth or None, limit=limit or None, whole=whole
    )
    if form == "json":
        emit_json(tree.to_records(), output)
    else:
        emit({"svg": tree.to_svg, "dot": tree.to_dot, "txt": tree.__str__}[form](), output, form)


def path(
    concept: Annotated[str, typer.Argument(metavar="CONCEPT", help="A label, a local name or an IRI.")],
    name: Name = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Ways to show, one for each parent.")] = 5,
    whole: Whole = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Show the ways from the root to a concept, or why it is an orphan."""
    from cinetaxa.workspace import Workspace

    paths = Workspace(workspace).taxonomies.path(concept, name, limit=limit, whole=whole)
    emit_json(paths.to_dict(), output) if as_json else emit(str(paths), output)


def films(
    concept: taxonomy_edit.Concept,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The taxonomy. Default: curated.")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List the films at or below a concept, with the sources that say so."""
    from cinetaxa.workspace import Workspace

    emit_table(Workspace(workspace).taxonomies.films(concept, name), output, as_json=as_json)


def why(
    film: taxonomy_edit.Film,
    concept: Annotated[
        str | None,
        typer.Argument(metavar="[CONCEPT]", help="A label, a synonym or an IRI.  [default: all concepts]"),
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Show why a film is under a concept of curated, or is not."""
    from cinetaxa.workspace import Workspace

    emit_table(Workspace(workspace).taxonomies.why(film, concept), output, as_json=as_json)


def check(
    name: Name = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    topic: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="A pattern for labels that are on topic. Default: the recipe's."),
    ] = None,
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="Cases of each finding; 0 for all. JSON has all.")
    ] = 5,
    whole: Whole = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Report cycles, orphans, redundant edges, missing labels and drift. Errors give exit code 1."""
    from cinetaxa.workspace import Workspace

    report = Workspace(workspace).taxonomies.check(name, strict=strict, topic=topic, whole=whole)
    emit_json(report.to_dict(), output) if as_json else emit(report.to_text(limit or None), output)
    if report.failed:
        raise CheckError(f"{report.taxonomy.name} failed the check: {', '.join(report.failed)}.")


def list_(
    what: Annotated[
        Listing,
        typer.Argument(
            metavar="WHAT",
            help="What to list: concepts, edges, cut (edges), inferred (edges), orphans or excluded "
            "(concepts). For curated, also mappings, folded or edits.",
        ),
    ],
    name: Name = None,
    whole: Whole = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List a taxonomy's concepts or edges, all or of one kind, or the mappings and edits of curated."""
    from cinetaxa.workspace import Workspace

    emit_table(Workspace(workspace).taxonomies.table(what.value, name, whole=whole), output, as_json=as_json)


def skos(
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A file in .nt, .ttl, .rdf or .jsonld, with or without .gz.",
        ),
    ],
    name: Name = None,
    under: Under = None,
    whole: Whole = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Write the taxonomy in service as SKOS."""
    from cinetaxa.workspace import Workspace

    Workspace(workspace).taxonomies.skos(output, name, under=under, whole=whole)


def queries(
    recipe: Annotated[
        str | None,
        typer.Argument(metavar="[RECIPE]", help=f"A name or a .toml file.  {options.DEFAULT_RECIPE}"),
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Check and print a recipe's queries, without running them."""
    from cinetaxa.workspace import Workspace

    found = Workspace(workspace).taxonomies.queries(recipe)
    texts = (f"# ---- {query['role']}: {query['file']}\n{query['text'].rstrip()}\n" for query in found)
    emit_json(found, output) if as_json else emit("\n".join(texts), output)


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        no_args_is_help=True, help="Look into a taxonomy, check it, edit it, and follow its history."
    )
    for command in (show, path, films, why, check, list_, skos, queries):
        group.command(command.__name__.rstrip("_"))(command)
    taxonomy_similarity.register(group)
    taxonomy_edit.register(group)
    taxonomy_history.register(group)
    app.add_typer(group, name="taxonomy")
