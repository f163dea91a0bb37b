"""Answers are provisional until their block ends, and results made from others are stale."""

import json
import subprocess
import sys
from contextlib import suppress

import pytest

from cinetaxa.errors import CheckError, InputError, SourceError
from cinetaxa.sparql import NotCachedError, accept_answers, open_source
from tests.sparql.graphs import CHILDREN, EVERYTHING, PARENTS, ROWS, access, ask
from tests.sparql.test_cache import MONTH, PAGES, interrupt, later, relabel

REPLACING = [{"refresh": True}, {"clock": later(MONTH)}]


def command(server, cache, error=None, asked=CHILDREN, **options):
    """Ask, end the block with `error`, and return the stamps that a result would carry."""
    with suppress(error or ()), open_source([server.url], access(cache, **options)) as source:
        source.select(asked, PARENTS if asked.slot else None)
        stamps = source.generations
        if error:
            raise error("It ends here.")
    return stamps


def generations(server, cache, **options):
    with suppress(SourceError), open_source([server.url], access(cache, **options)) as source:
        stamps = source.generations
        raise SourceError("This only looks.")
    return stamps


def accepted(cache):
    return {file: file.read_bytes() for file in cache.glob("*/*/accepted/*")}


@pytest.mark.parametrize("options", REPLACING)
def test_rejected_answers_serve_only_a_command_that_asks_for_them(server, tmp_path, options):
    ask(server.url, tmp_path)
    before, new = accepted(tmp_path), relabel(server, "new")
    command(server, tmp_path, CheckError, **options)
    relabel(server, "newer")
    assert accepted(tmp_path) == before and len(before) == PAGES
    assert ask(server.url, tmp_path, offline=True) == ROWS
    assert ask(server.url, tmp_path, reuse_rejected=True, clock=later(3 * MONTH)) == new
    assert ask(server.url, tmp_path, offline=True) == new and not server.requests


@pytest.mark.parametrize("options", [{}, {"refresh": True}, {"refresh": True, "reuse_rejected": True}])
def test_an_accepted_command_asks_again_and_drops_rejected_answers(server, tmp_path, options):
    command(server, tmp_path, CheckError, refresh="refresh" in options)
    new = relabel(server, "new")
    assert ask(server.url, tmp_path, **options) == ask(server.url, tmp_path, reuse_rejected=True) == new
    assert len(list(tmp_path.rglob("*.json"))) == PAGES


def test_the_latest_rejection_is_the_one_to_reuse(server, tmp_path):
    ask(server.url, tmp_path)
    for mark in "abc":
        new = relabel(server, mark)
        command(server, tmp_path, CheckError, refresh=True)
    assert ask(server.url, tmp_path, reuse_rejected=True) == new
    relabel(server, "d")
    command(server, tmp_path, CheckError, refresh=True)
    command(server, tmp_path, CheckError)
    assert ask(server.url, tmp_path, reuse_rejected=True) == new


def test_an_interrupted_reuse_leaves_the_answers_rejected(server, tmp_path):
    command(server, tmp_path, CheckError)
    command(server, tmp_path, OSError, reuse_rejected=True)
    new = relabel(server, "new")
    with suppress(SourceError), open_source([server.url], access(tmp_path)) as source:
        assert source.select(CHILDREN, PARENTS) == new
        raise SourceError("Another source failed.")
    assert ask(server.url, tmp_path, reuse_rejected=True) == ROWS


def test_two_sources_on_one_endpoint_are_rejected_and_reused_together(server, tmp_path):
    def both(error, **options):
        shared = access(tmp_path, **options)
        with (
            suppress(error),
            open_source([server.url], shared) as one,
            open_source([server.url], shared) as two,
        ):
            assert one.select(CHILDREN, PARENTS) == two.select(EVERYTHING) == ROWS
            assert one.generations == two.generations
            if error:
                raise error("The gate failed.")

    both(CheckError)
    relabel(server, "new")
    both((), reuse_rejected=True)
    both((), offline=True)


@pytest.mark.parametrize("error", [SourceError, OSError, KeyboardInterrupt])
@pytest.mark.parametrize("refresh", [False, True])
def test_an_interrupted_commands_answers_resume_it_but_are_not_replayed(server, tmp_path, error, refresh):
    command(server, tmp_path, error, refresh=refresh)
    with pytest.raises(NotCachedError):
        ask(server.url, tmp_path, offline=True)
    assert ask(server.url, tmp_path, refresh=refresh) == ask(server.url, tmp_path, offline=True) == ROWS
    assert len(server.requests) == PAGES


def test_an_interrupted_run_does_not_hide_a_later_refresh(server, tmp_path):
    interrupt(server, tmp_path)
    new = relabel(server, "new")
    assert ask(server.url, tmp_path, refresh=True) == ask(server.url, tmp_path) == new


def test_discarded_answers_leave_nothing(server, tmp_path):
    with open_source([server.url], access(tmp_path)) as source:
        source.select(CHILDREN, PARENTS)
        stamps = source.generations
        source.discard_answers()
        assert source.provisional == []
    assert not list(tmp_path.rglob("*.json")) and generations(server, tmp_path) != stamps


def test_an_error_after_set_aside_does_not_blame_the_source(server, tmp_path):
    with suppress(InputError), open_source([server.url], access(tmp_path)) as source:
        source.select(CHILDREN, PARENTS)
        source.set_aside()
        raise InputError("Another source is at fault.")
    assert ask(server.url, tmp_path) == ROWS and len(server.requests) == PAGES


@pytest.mark.parametrize("error", [CheckError, InputError, SourceError])
@pytest.mark.parametrize("options", [{}, *REPLACING])
def test_a_result_of_unaccepted_answers_is_stale(server, tmp_path, error, options):
    if options:
        ask(server.url, tmp_path)
    stamps = command(server, tmp_path, error, **options)
    for then in {}, {"offline": True}, {"refresh": True}, {"reuse_rejected": True}:
        assert generations(server, tmp_path, **then) != stamps


@pytest.mark.parametrize("options", REPLACING)
def test_a_result_lasts_until_an_answer_is_replaced(server, tmp_path, options):
    first = command(server, tmp_path)
    assert command(server, tmp_path, asked=EVERYTHING) == generations(server, tmp_path) == first
    second = command(server, tmp_path, **options)
    assert generations(server, tmp_path) == generations(server, tmp_path, offline=True) == second != first


KILLED = """
import json, os, pathlib, sys
from tests.sparql.graphs import CHILDREN, PARENTS, access, open_source
with open_source([sys.argv[1]], access(pathlib.Path(sys.argv[2]), refresh=True)) as source:
    source.select(CHILDREN, PARENTS)
    print(json.dumps([source.provisional, source.generations]), flush=True)
    os._exit(0)
"""


def test_a_killed_commands_answers_can_be_accepted_by_name(server, tmp_path, request):
    ask(server.url, tmp_path)
    new = relabel(server, "new")
    killed = [sys.executable, "-c", KILLED, server.url, tmp_path]
    names, stamps = json.loads(subprocess.check_output(killed, cwd=request.config.rootpath))
    assert ask(server.url, tmp_path, offline=True) == ROWS
    accept_answers(tmp_path, names)
    assert ask(server.url, tmp_path, offline=True) == new and generations(server, tmp_path) == stamps
    relabel(server, "newer")
    command(server, tmp_path, SourceError, refresh=True)
    accept_answers(tmp_path, [*names, "..", ""])
    assert ask(server.url, tmp_path, offline=True) == new


def test_accepting_and_checking_import_nothing_heavy(tmp_path):
    (tmp_path / "a.nt").touch()
    script = """
import pathlib, sys
from cinetaxa.sparql import accept_answers, check_source
accept_answers(pathlib.Path(sys.argv[1]), ["0/run-0"])
check_source([sys.argv[1]])
print(*{"requests", "pyoxigraph", "rdflib", "pandas", "pydantic", "isal"} & set(sys.modules))
"""
    assert not subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip()
