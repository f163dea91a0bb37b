"""`cinetaxa query`."""

from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json, emit_table
from cinetaxa.errors import InputError
from cinetaxa.tables import file_format


def query(
    sparql: Annotated[str, typer.Argument(metavar="SPARQL", help="The text of a query, or an .rq file.")],
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Ask the workspace's films, links, facts, tags and taxonomies in SPARQL.

    SELECT gives a table, ASK true or false, and CONSTRUCT or DESCRIBE RDF. Prefixes such as rdfs, dct, skos,
    owl, schema, muto and cinetaxa need no declaration.

    \b
    cinetaxa query 'SELECT ?title ?year { ?film rdfs:label ?title ; cinetaxa:year ?year }'
    cinetaxa query 'SELECT DISTINCT ?property { ?film a schema:Movie ; ?property ?value }'
    """
    from cinetaxa.workspace import Triples, Workspace

    answer = Workspace(workspace).query(sparql)
    if isinstance(answer, bool):
        form = file_format(output, ["json"] if as_json else ["txt", "json"])
        emit_json(answer, output) if form == "json" else emit(str(answer).lower(), output)
    elif not isinstance(answer, Triples):
        emit_table(answer, output, as_json=as_json)
    elif as_json:
        raise InputError("This query gives RDF. For JSON, leave --json out and name an output in .jsonld.")
    else:
        answer.write(output) if output else emit(str(answer))


def register(app: typer.Typer) -> None:
    app.command()(query)
