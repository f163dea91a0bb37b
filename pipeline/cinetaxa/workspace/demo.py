"""The whole pipeline on the bundled sample, told for a newcomer."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from cinetaxa import taxonomy
from cinetaxa.bundled import bundled_recipes
from cinetaxa.curation import CURATED
from cinetaxa.datasets import write_sample
from cinetaxa.storage import digest_file
from cinetaxa.workspace.sample import is_sample
from cinetaxa.workspace.workspace import Workspace

_SAMPLE = "sample"
_BRANCH = "science fiction"
_LIKED = "Alien", "Blade Runner"
_LINKED = "Alien (1979)", "Léon", "Psycho", "Seven ("


def _files(folder: Path) -> set[tuple[Path, str]]:
    return {(file.relative_to(folder), digest_file(file)) for file in folder.rglob("*") if file.is_file()}


def _is_edited(sample: Path) -> bool:
    """Whether the place holds anything but the sample's own files."""
    if not sample.is_dir():
        return sample.exists()
    with TemporaryDirectory() as fresh:
        write_sample(fresh)
        return not _files(sample) <= _files(Path(fresh))


def _own_workspace(path: Path) -> Workspace:
    """The workspace for the demo: `path`, or a subfolder of it if `path` holds a user's own data."""
    workspace = Workspace(path)
    state = workspace.store.state
    in_use = not is_sample(workspace.dataset) if workspace.service.has_run else state.history or state.links
    return _own_workspace(path / "demo") if in_use or _is_edited(workspace.path / _SAMPLE) else workspace


def _tree(workspace: Workspace) -> Iterator[str]:
    yield from taxonomy.tree_lines(workspace.taxonomies.show(CURATED, under=_BRANCH, depth=2, limit=5).nodes)


def _links(workspace: Workspace) -> Iterator[str]:
    linking = workspace.linking()
    for link in linking.links[linking.links["title"].str.startswith(_LINKED)].itertuples():
        yield f"{link.title} → {link.iri}  ({link.confidence:.2f})"
    for film in linking.unlinked[linking.unlinked["title"].str.startswith(_LINKED)].itertuples():
        yield f"{film.title} stays unlinked: {film.reason}"


def _recommendations(workspace: Workspace) -> Iterator[str]:
    for row in workspace.recommend(liked=_LIKED, n=3, explain=True).itertuples():
        yield f"{row.rank}. {row.title}"
        if row.path:
            yield f"   {row.path}"


def run_demo(path: Path) -> Iterator[str]:
    """Run the pipeline in a workspace, and yield the text of each part as it is ready."""
    workspace = _own_workspace(path)
    sample = workspace.path / _SAMPLE
    write_sample(sample)

    def part(heading: str, lines: Iterator[str] | list[str]) -> str:
        return "\n".join([heading, *(f"  {line}" for line in lines), ""])

    sources = {name: sample / name for name in bundled_recipes() if (sample / name).is_dir()}
    summary = workspace.run(sample / "films", sources=sources, force=True)
    yield part("The sample: well-known films, with simulated ratings and tags", str(summary).splitlines())
    yield part("Titles become IRIs", _links(workspace))
    yield part("The sources' categories and genres become one taxonomy", _tree(workspace))
    yield part(f"Someone who likes {' and '.join(_LIKED)} is offered", _recommendations(workspace))
    workspace.evaluate()
    option = "" if workspace.path == Path("cinetaxa-workspace") else f" -w {shlex.quote(str(workspace.path))}"
    steps = (
        "recommend --user 1 --explain",
        "taxonomy show curated",
        'taxonomy films "film noir"',
        "links review",
    )
    yield part(
        f"Open {workspace.report()} in a browser, or try", [f"cinetaxa {step}{option}" for step in steps]
    )
