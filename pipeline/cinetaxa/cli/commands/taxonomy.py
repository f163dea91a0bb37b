"""`cinetaxa taxonomy`: looking into the taxonomy in service."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cinetaxa.cli import options, snapshots
from cinetaxa.cli.output import emit, emit_json, emit_table
from cinetaxa.cli.snapshots import Name, Whole
from cinetaxa.errors import CheckError

if TYPE_CHECKING:
    from cinetaxa.workspace.snapshots import Snapshot


class Listing(StrEnum):
    CUT = "cut"
    INFERRED = "inferred"
    ORPHANS = "orphans"
    EXCLUDED = "excluded"
    CONCEPTS = "concepts"
    EDGES = "edges"


def _snapshot(workspace: Path, name: str | None, whole: bool) -> "Snapshot":
    from cinetaxa.workspace import Workspace

    return Workspace(workspace).snapshot(name, "extract" if whole else None)


def _films(snapshot: "Snapshot") -> dict[str, int] | None:
    """Films at or below each concept. A snapshot from `extract` knows no films."""
    from cinetaxa.taxonomy import film_counts

    if "films" not in snapshot.manifest["counts"]:
        return None
    attributes = snapshot.table("attributes")
    return film_counts(snapshot.taxonomy, zip(attributes["item"], attributes["concept"], strict=True))


def show(
    name: Name = None,
    under: Annotated[
        str | None, typer.Option(metavar="CONCEPT", help="Start here: a label, a local name or an IRI.")
    ] = None,
    depth: Annotated[int, typer.Option(min=0, help="Levels to show; 0 for all.")] = 3,
    limit: Annotated[int, typer.Option(min=0, help="Children to show of each concept; 0 for all.")] = 8,
    whole: Whole = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Print the tree, with the number of films at or below each concept."""
    from cinetaxa.taxonomy import summary, tree, tree_lines

    snapshot = _snapshot(workspace, name, whole)
    taxonomy = snapshot.taxonomy
    top = None if under is None else taxonomy.find(under)
    nodes = tree(taxonomy, _films(snapshot), top=top, depth=depth or None, width=limit or None)
    if as_json:
        emit_json([node._asdict() for node in nodes], output)
    else:
        emit("\n".join([*tree_lines(nodes), "", summary(taxonomy)]), output)


def path(
    concept: Annotated[str, typer.Argument(metavar="CONCEPT", help="A label, a local name or an IRI.")],
    name: Name = None,
    limit: Annotated[int, typer.Option(min=1, help="Ways to show, one for each parent.")] = 5,
    whole: Whole = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Say why a concept lies under the root."""
    from cinetaxa.taxonomy import explain, paths

    taxonomy = _snapshot(workspace, name, whole).taxonomy
    iri = taxonomy.find(concept)
    if not as_json:
        emit("\n".join(explain(taxonomy, iri, limit)), output)
        return
    ways = [[step._asdict() for step in way] for way in paths(taxonomy, iri, limit)]
    cut = [parent for child, parent in taxonomy.cut if child == iri]
    report = {"concept": iri, "label": taxonomy.label(iri), "parents": taxonomy.parents[iri]}
    emit_json(report | {"cut_parents": cut, "paths": ways}, output)


def check(
    name: Name = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    topic: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Labels that are on topic. Default: the recipe's.")
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="Cases of each finding; 0 for all. JSON has all.")] = 5,
    whole: Whole = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Report cycles, orphans, redundant edges, missing labels and drift. Errors give exit code 1."""
    from cinetaxa.taxonomy import check, finding_lines, summary

    taxonomy = _snapshot(workspace, name, whole).taxonomy
    findings = check(taxonomy, topic=topic)
    fatal = ("error", "warning") if strict else ("error",)
    failed = [finding.check for finding in findings if finding.severity in fatal]
    if as_json:
        emit_json({"name": taxonomy.name, "passed": not failed, "findings": [*map(vars, findings)]}, output)
    else:
        lines = [line for finding in findings for line in finding_lines(taxonomy, finding, limit or None)]
        emit("\n".join([summary(taxonomy), *(lines or ["Nothing found."])]), output)
    if failed:
        raise CheckError(f"{taxonomy.name} failed the check: {', '.join(failed)}.")


def list_(
    what: Annotated[Listing, typer.Argument()],
    name: Name = None,
    whole: Whole = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List cut or inferred edges, orphans, excluded concepts, or everything."""
    import pandas as pd

    snapshot = _snapshot(workspace, name, whole)
    taxonomy, label = snapshot.taxonomy, snapshot.taxonomy.label
    if what in (Listing.CUT, Listing.INFERRED, Listing.EDGES):
        every = ((child, parent) for child, parents in taxonomy.parents.items() for parent in parents)
        edges = sorted({"cut": taxonomy.cut, "inferred": taxonomy.inferred, "edges": every}[what])
        rows = [(child, parent, label(child), label(parent)) for child, parent in edges]
        table = pd.DataFrame(rows, columns=["child", "parent", "child_label", "parent_label"])
        if what is Listing.EDGES:
            table["inferred"] = [edge in taxonomy.inferred for edge in edges]
    else:
        iris = {"orphans": taxonomy.orphans, "excluded": taxonomy.excluded, "concepts": taxonomy.parents}[
            what
        ]
        table = pd.DataFrame([(iri, label(iri)) for iri in iris], columns=["concept", "label"])
        if what is Listing.CONCEPTS:
            table["depth"] = pd.array([taxonomy.depths.get(iri) for iri in iris], dtype="Int64")
        if what is not Listing.EXCLUDED and (films := _films(snapshot)) is not None:
            table["films"] = [films[iri] for iri in iris]
    emit_table(table, output, as_json=as_json)


def skos(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help=".nt, .ttl, .rdf or .jsonld, perhaps .gz.")
    ],
    name: Name = None,
    whole: Whole = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Write the taxonomy in service as SKOS."""
    from cinetaxa.taxonomy import copy_skos

    copy_skos(_snapshot(workspace, name, whole).checked(), output)


def queries(
    recipe: Annotated[str, typer.Argument(metavar="[RECIPE]", help="A name or a .toml file.")] = "dbpedia",
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Check and print a recipe's queries, without running them."""
    from cinetaxa.sparql import Query
    from cinetaxa.taxonomy import load_recipe

    loaded = load_recipe(recipe)
    loaded.read_queries()
    files = loaded.query_files
    texts = {role: Query.read(file).text for role, file in files.items()}
    if as_json:
        emit_json([{"role": role, "file": str(files[role]), "text": texts[role]} for role in files], output)
    else:
        emit("\n".join(f"# ---- {role}: {files[role]}\n{texts[role].rstrip()}\n" for role in files), output)


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Look into a taxonomy, check it, and follow its history.")
    for command in (show, path, check, list_, skos, queries):
        group.command(command.__name__.rstrip("_"))(command)
    snapshots.register(group)
    app.add_typer(group, name="taxonomy")
