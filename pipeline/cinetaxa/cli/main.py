"""The entry point: gathers the commands, and turns errors into messages and exit codes."""

import gc
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated

import typer

from cinetaxa import progress
from cinetaxa.errors import CinetaxaError, InputError

# The modules in cli/commands, in the order of --help.
COMMANDS = (
    *("demo", "run", "extract", "link", "slice", "recommend"),
    *("taxonomy", "links", "tags", "evaluate", "sweep", "export", "report"),
)


def _print_version(asked: bool) -> None:
    if asked:
        from cinetaxa import __version__

        print(f"cinetaxa {__version__}")
        raise typer.Exit


def _cinetaxa(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Film taxonomies from linked data, linked to your ratings, and recommenders that use them."""


def _app(first: str | None) -> typer.Typer:
    app = typer.Typer(
        callback=_cinetaxa,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    # Building every command takes longer than some of them need to run.
    for name in [first] if first in COMMANDS else COMMANDS:
        importlib.import_module(f"cinetaxa.cli.commands.{name}").register(app)
    return app


class _Notes(logging.Handler):
    """Looks stderr up for each note, since a progress bar replaces it while it is drawn."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results are UTF-8, whatever the locale under cron
    log = logging.getLogger("cinetaxa")
    notes, level = _Notes(), log.level
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        with progress.shown() if sys.stderr.isatty() else nullcontext():
            _app(next(iter(arguments), None))(arguments, prog_name="cinetaxa")
    except SystemExit as stop:
        return int(stop.code or 0)
    except CinetaxaError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        print(f"error: {where}{error.strerror or error}", file=sys.stderr)
        return InputError.exit_code
    finally:
        log.removeHandler(notes)
        log.setLevel(level)
    return 0


def program() -> int:
    """`main` for a process that runs nothing else."""
    # Imports and graphs make many objects and little cyclic garbage; collecting it costs a fifth of the time.
    gc.set_threshold(200_000, 20, 20)
    code = main()
    gc.freeze()  # spares the last collection, at exit
    return code
