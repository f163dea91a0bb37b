"""The entry point: gathers the commands, and turns errors into messages and exit codes."""

import gc
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Annotated

import typer

from cinetaxa import progress
from cinetaxa.cli.guard import guard_outputs
from cinetaxa.cli.output import emit_json, printable, printed
from cinetaxa.errors import CinetaxaError, InputError

# Each module in cli/commands with the commands that it registers, in the order of --help.
COMMANDS = {
    "demo": ["demo"],
    "run": ["run", "update"],
    "deployments": ["history", "rollback", "prune"],
    "extract": ["extract", "check-source"],
    "link": ["link"],
    "slice": ["slice"],
    "recommend": ["recommend", "similar"],
    "taxonomy": ["taxonomy"],
    "links": ["links"],
    "tags": ["tags"],
    "query": ["query"],
    "split": ["split"],
    "evaluate": ["evaluate"],
    "sweep": ["sweep"],
    "export": ["export"],
    "report": ["report"],
}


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


def build_app(first: str | None = None) -> typer.Typer:
    """The Typer app with the command named `first`, or with all commands if there is no such one."""
    app = typer.Typer(
        callback=_cinetaxa,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    # Building every command takes longer than some of them need to run.
    for module in [module for module, names in COMMANDS.items() if first in names] or COMMANDS:
        importlib.import_module(f"cinetaxa.cli.commands.{module}").register(app)
    guard_outputs(app)
    return app


class _Notes(logging.Handler):
    """Looks stderr up for each note, since a progress bar replaces it while it is drawn."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    printed.set(False)
    log = logging.getLogger("cinetaxa")
    notes, level = _Notes(), log.level
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        with progress.shown() if sys.stderr.isatty() else nullcontext():
            app = build_app(next(iter(arguments), None))
            app(arguments, prog_name="cinetaxa")
    except SystemExit as stop:
        if usage := getattr(stop.__context__, "format_message", None):  # Typer has printed it
            _report_as_json(InputError(usage()), arguments)
        return int(stop.code or 0)
    except CinetaxaError as error:
        return _fail(error, arguments)
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        return _fail(InputError(f"{where}{error.strerror or error}"), arguments)
    finally:
        log.removeHandler(notes)
        log.setLevel(level)
    return 0


def _fail(error: CinetaxaError, arguments: Sequence[str]) -> int:
    """Report a failure on stderr and, with `--json`, also on stdout unless the result is already there."""
    print(f"error: {printable(str(error))}", file=sys.stderr)
    _report_as_json(error, arguments)
    return error.exit_code


def _report_as_json(error: CinetaxaError, arguments: Sequence[str]) -> None:
    if "--json" in arguments and not printed.get():
        with suppress(OSError):
            emit_json(error.to_dict())


def program() -> int:
    """`main` for a process that runs nothing else."""
    # Imports and graphs make many objects and little cyclic garbage; collecting it costs a fifth of the time.
    gc.set_threshold(200_000, 20, 20)
    # OpenBLAS's idle threads spin for a tenth of a second by default, taking a core from our own threads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    if sys.stdout:
        # UTF-8 whatever the locale under cron, and buffered, since only a buffer notices a write cut short.
        sys.stdout = open(sys.stdout.fileno(), "w", encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    code = main()
    with suppress(OSError, AttributeError):  # `main` has reported it, and the interpreter would do so again
        sys.stdout.close()
    gc.freeze()  # spares the last collection, at exit
    return code
