"""The `tags` group."""

import logging
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json, emit_table
from cinetaxa.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.tags import Viewer
    from cinetaxa.workspace import Workspace

log = logging.getLogger(__name__)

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


def _viewer(
    store: "Workspace", user: str, taggings: Path | None, history: Path | None, exact: bool
) -> "Viewer":
    """A file's ids need not be the workspace's, so its users get their ratings only if the run read it."""
    from cinetaxa import datasets, tags
    from cinetaxa.storage import digest_file

    watched = datasets.read_ids(history) if history else []
    served = [event for event in store.state.history if event.outcome != "rejected" and not exact]
    made_by = {event.name: event.command for event in served}
    taxonomies = [store.taxonomy(name, "run" if name in store.served else by) for name, by in made_by.items()]
    if taggings is None and not store.has_run:
        raise InputError(f"Name a file of user,item,tag rows with --taggings; {store.path} holds no run.")
    if taggings is not None:
        table, untagged = tags.read_viewing(taggings, user)
        watched += untagged
        absent = not watched and not (table["user"] == user).any()
        known = store.dataset.checksums.values() if absent and store.has_run and taggings.is_file() else ()
        if not known or digest_file(taggings) not in known:
            return tags.Viewer.of(user, table, watched=watched, taxonomies=taxonomies)
        log.info(f"{user!r} is not in {taggings}, so their history is what they rated in the workspace.")
    return tags.Viewer.of(user, store.corpus, watched=watched, taxonomies=taxonomies)


def _examples(
    store: "Workspace", viewer: "Viewer", descriptions: Path | None
) -> list[tuple["pd.DataFrame", "pd.DataFrame"]]:
    from cinetaxa import tags

    if descriptions:
        described = tags.read_descriptions(descriptions)
        if not described.index.isin(viewer.taggings["item"].unique()).any():
            raise InputError(f"{descriptions} describes none of the tagged items; their ids must agree.")
        return [(described, viewer.taggings)]
    examples = [(tags.film_descriptions(store.corpus), store.dataset.taggings)] if store.has_run else []
    return [*examples, (tags.named_items(viewer.taggings), viewer.taggings)]


def rank(
    candidates: Annotated[Path, _file("--candidates", "item,tag,weight rows, or an XMLTV guide.")],
    user: Annotated[str, typer.Option("--user", metavar="ID", help="Whom to rank for.")],
    taggings: Annotated[Path | None, _file("--taggings", "user,item,tag rows. Default: the run's.")] = None,
    mode: Annotated[Mode, typer.Option("--mode", help="Whose tags make the profile.")] = Mode.combined,
    k: Annotated[int, typer.Option("-k", min=1, metavar="K", help="The neighbours behind a score.")] = 3,
    personal_share: Annotated[
        float, typer.Option(metavar="SHARE", help="The personalized part of a combined score.")
    ] = 0.5,
    vocabulary_size: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: the number of tags in use.")
    ] = None,
    exact_tags: ExactTags = False,
    history: Annotated[Path | None, _file("--history", "Items that the user watched, one a line.")] = None,
    descriptions: Annotated[
        Path | None, _file("--descriptions", "Guide: item,description rows to learn tags from.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Guide: what starts then or later.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--until", "--to", metavar="TIME", help="Guide: what starts before then.")
    ] = None,
    repeats: Annotated[bool, typer.Option("--repeats", help="Guide: list every showing of a title.")] = False,
    n: Annotated[int | None, typer.Option("-n", min=1, metavar="N", help="List only the best N.")] = None,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Rank candidates or a TV guide by how near their tag clouds are to a user's."""
    from cinetaxa import tags
    from cinetaxa.datasets.xmltv import is_guide, read_guide
    from cinetaxa.workspace import Workspace

    values = {"mode": mode.value, "neighbours": k, "personal_share": personal_share}
    settings = tags.RankSettings.parse(
        {**values, "vocabulary_size": vocabulary_size, "folding": tags.Folding.of(exact_tags)}, "tags rank"
    )
    store = Workspace(workspace)
    if is_guide(candidates):
        window = tags.Window(_time(start, "--from"), _time(end, "--until"))
        programmes = read_guide(candidates)
        viewer = _viewer(store, user, taggings, history, exact_tags)
        examples = _examples(store, viewer, descriptions)
        table = tags.rank_guide(
            viewer, programmes, settings, examples=examples, window=window, repeats=repeats
        )
    elif descriptions or start or end or repeats:
        raise InputError(f"--descriptions, --from, --until and --repeats need a guide; {candidates} is none.")
    else:
        clouds = tags.read_candidates(candidates)
        table = tags.rank(_viewer(store, user, taggings, history, exact_tags), clouds, settings)
    emit_table(table[:n], output, as_json=as_json)


def predict(
    items: Annotated[
        Path | None, typer.Option("--items", metavar="IDS.txt", help="Default: every film without tags.")
    ] = None,
    n: Annotated[int, typer.Option("-n", min=1, metavar="N", help="Tags for each film.")] = 5,
    exact_tags: ExactTags = False,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Predict films' tags from their descriptions, attributes and people."""
    from cinetaxa import datasets, tags
    from cinetaxa.workspace import Workspace

    ids = datasets.read_ids(items) if items else None
    table = tags.predict_tags(Workspace(workspace).corpus, ids, n=n, folding=tags.Folding.of(exact_tags))
    emit_table(table, output, as_json=as_json)


def cloud(
    film: Annotated[str | None, typer.Argument(metavar="[FILM]", help="A title or an id.")] = None,
    user: Annotated[str | None, typer.Option("--user", metavar="ID", help="A user's cloud instead.")] = None,
    n: Annotated[int, typer.Option("-n", min=1, metavar="N", help="The most tags to show.")] = 40,
    attributes: Annotated[bool, typer.Option("--attributes", help="Show attributes, not tags.")] = False,
    exact_tags: ExactTags = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .svg, a .tsv, or else text.")
    ] = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Show the tag cloud of a film or a user."""
    if (film is None) == (user is None):
        raise InputError("Name either a film or, with --user, a user.")
    from dataclasses import asdict

    from cinetaxa import tags
    from cinetaxa.datasets.titles import find_item
    from cinetaxa.workspace import Workspace

    corpus = Workspace(workspace).corpus
    chosen = user if film is None else find_item(corpus.dataset.items, film)
    clouds = tags.Clouds(corpus, tags.Folding.of(exact_tags))
    found = (clouds.user if film is None else clouds.film)(str(chosen), n, attributes=attributes)
    suffix = output.suffix.lower() if output else ""
    if as_json:
        emit_json(asdict(found), output)
    elif suffix == ".tsv":
        emit_table(found.to_frame(), output)
    else:
        emit(tags.cloud_svg(found) if suffix == ".svg" else tags.cloud_text(found), output)


def match(
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List the taxonomy concepts that people's tags name."""
    from cinetaxa import tags
    from cinetaxa.workspace import Workspace

    corpus = Workspace(workspace).corpus
    vocabulary = tags.Vocabulary([corpus.dataset.taggings["tag"]], corpus, tags.Folding.CONCEPTS)
    emit_table(vocabulary.matches, output, as_json=as_json)


def export(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="RDF by extension. Default: N-Triples on stdout."
        ),
    ] = None,
    exact_tags: ExactTags = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Write the taggings as RDF, in the MUTO vocabulary."""
    import sys

    from cinetaxa import tags
    from cinetaxa.workspace import Workspace

    corpus, folding = Workspace(workspace).corpus, tags.Folding.of(exact_tags)
    if corpus.dataset.taggings.empty:
        raise InputError("The data has no tags. Join another edition's with `cinetaxa run DATA --tags DATA`.")
    if output:
        tags.write_taggings(corpus, output, folding)
    else:
        sys.stdout.writelines(tags.tagging_triples(corpus, folding))


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Rank by tag clouds; predict, show and export tags.")
    for command in rank, predict, cloud, match, export:
        group.command()(command)
    app.add_typer(group, name="tags")
