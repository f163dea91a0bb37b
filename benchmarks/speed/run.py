"""`run` and `update` on ML-1M with DBpedia and Freebase, and the fits and calls that users wait for."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.harness import CINETAXA, Call, Command, Peer, Row, extended_copy, first_release


def _next_day(films: Path, later: Path) -> Path:
    """A copy of ML-1M with one more film, and 1,000 ratings of it."""
    ratings = "".join(f"{user}::3953::4::1046454590\n" for user in range(1, 1001))
    more = {"movies.dat": "3953::Minority Report (2002)::Sci-Fi\n", "ratings.dat": ratings}
    return extended_copy(films, later, more)


def _recommend(workspace: Path, options: dict[str, object]) -> Callable[[], object]:
    from cinetaxa import Workspace

    return partial(Workspace(workspace).recommend, "1", **options)


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    workspace, copy, release = scratch / "workspace", scratch / "copy", first_release(scratch)
    run = ["run", data / "ml-1m", "--dbpedia", data / "dbpedia", "--freebase", data / "freebase"]

    def afresh(program: list, arguments: list, folder: Path) -> Command:
        return Command([*program, *arguments, "-w", folder], partial(shutil.rmtree, folder, True), 2)

    def copy_workspace() -> None:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(workspace, copy)

    first = afresh(CINETAXA, run, workspace)
    yield Row("`run` on ML-1M", first, [Peer("cinetaxa 0.1.0", afresh(release, run, copy), 2)])
    yield Row(
        "`run` again", Command([*CINETAXA, *run, "-w", workspace]), [Peer("The first `run`", first, 20)]
    )
    update = [*CINETAXA, "update", _next_day(data / "ml-1m", scratch / "ml-1m"), "-w", copy]
    yield Row("`update`", Command(update, copy_workspace), [Peer("The first `run`", first, 4)])

    plain, explained = (
        Call(_recommend, [workspace, options], repeats=30)
        for options in ({}, {"under": "comedy", "explain": True})
    )
    yield Row(
        "`Workspace.recommend` with `under` and `explain`", explained, [Peer("The plain call", plain, 0.25)]
    )

    ease = ["run", data / "ml-1m", "--no-links", "--model", "ease"]
    peer = Peer("cinetaxa 0.1.0", afresh(release, ease, copy), 3)
    yield Row("`run` with `ease`, which tunes itself", afresh(CINETAXA, ease, copy), [peer])
