"""The guard that keeps a command's output from replacing an input or one of the workspace's own files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

from cinetaxa import datasets, sparql, taxonomy
from cinetaxa.errors import CinetaxaError, InputError
from cinetaxa.workspace.store.store import OWN_NAMES, STATE, Store

Place = str | PathLike[str]


def check_outputs(
    store: Store,
    outputs: Iterable[Place | None],
    inputs: Iterable[object] = (),
    *,
    slice_for: str | None = None,
) -> None:
    """Refuse outputs that would destroy something, before any work is done.

    Args:
        inputs: What the command reads: files, folders of data or RDF, and recipes. Whatever is no path on
            this machine is passed over.
        slice_for: The recipe that the first output is a slice for. It may replace that recipe's last source,
            if that was named as a file.
    """
    named = [Path(output).expanduser() for output in outputs if output]
    # A device or a pipe, such as /dev/stdout, holds nothing that could be lost.
    paths = [path for path in named if not path.exists() or path.is_file() or path.is_dir()]
    resolved = [path.resolve() for path in paths]
    for path, whole in zip(paths, resolved, strict=True):
        if resolved.count(whole) > 1:
            raise InputError(f"{path} is named for two outputs; write one of them elsewhere.")
        if _is_workspace_file(whole, store.path.resolve()) or whole == store.overrides.resolve():
            raise InputError(f"{path} belongs to the workspace; write the result elsewhere.")
    if existing := [path for path in paths if path.is_file()]:
        recorded = _recorded_inputs(store)
        if slice_for and existing[0] is paths[0]:
            recorded = [place for place in recorded if not _is_source_file(store, slice_for, place, paths[0])]
        groups: dict[str, Iterable[object]] = {"this command": list(inputs), "the last run": recorded}
        for reader, places in groups.items():
            for file in (file for place in places for file in _files_at(place, store)):
                for path in filter(file.samefile, existing):
                    raise InputError(f"{path} is an input of {reader}; write the result elsewhere.")


def _is_workspace_file(path: Path, workspace: Path) -> bool:
    """Whether a path is, or lies in, something that this or any other workspace keeps."""
    return any(
        part.name in OWN_NAMES
        and (part.parent == workspace or all((part.parent / name).is_file() for name in (STATE, "lock")))
        for part in (path, *path.parents)
    )


def _recorded_inputs(store: Store) -> list[str]:
    places = [
        *(store.project.locations if store.project else ()),
        *(keys["data"] for keys in store.state.links.values()),
    ]
    for event in {event.name: event for event in store.state.history if event.command == "extract"}.values():
        places += event.origin.get("places") or event.origin["source"]["locations"]
    if current := store.state.current:
        inputs = current.inputs
        named = [*map(inputs.get, ("data", "tags", "edits", "project")), *inputs.get("recipes", ())]
        named += [location for locations in inputs["sources"].values() for location in locations]
        places += [store.relocated(place, inputs.get("workspace")) for place in named if place]
    return places


def _is_source_file(store: Store, recipe: str, place: str, file: Path) -> bool:
    """Whether `place` is `file`, and is no source of another recipe than this one."""
    name = taxonomy.load_recipe(recipe).name
    sources = store.state.current.inputs["sources"] if store.state.current else {}
    others = [location for other, locations in sources.items() if other != name for location in locations]
    return (
        Path(place).is_file()
        and file.samefile(place)
        and place not in set(others) - set(sources.get(name, ()))
    )


def _files_at(place: object, store: Store) -> Iterator[Path]:
    """The existing files that a command would read for one argument."""
    # Unlike those of `Path`, these functions take any text, such as a long query.
    if not isinstance(place, str | PathLike) or not os.path.exists(os.path.expanduser(place)):  # noqa: PTH110, PTH111
        return
    path = Path(place).expanduser()
    if path.is_file():
        yield path
        if path.suffix.lower() == ".toml":
            with suppress(CinetaxaError):
                yield from taxonomy.load_recipe(path).query_files.values()
    with suppress(CinetaxaError):
        yield from sparql.rdf_files(path)
    with suppress(CinetaxaError):
        yield from datasets.data_files(path, downloads=store.downloads, offline=True)
