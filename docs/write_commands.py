"""Writes commands.md, the command reference, from the CLI's own help texts: `make docs`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from cinetaxa.cli.main import build_app

PAGE = Path(__file__).with_name("commands.md")
INTRODUCTION = """\
# Commands

<!-- Written by `make docs`. To change this page, change the help texts in pipeline/cinetaxa/cli/. -->

`cinetaxa COMMAND --help` prints the same facts, and `cinetaxa --version` prints the version.
Each command has [a Python call](python.md), and all share the same [exit codes](troubleshooting.md).
"""


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each command that can be run, under its full name, in the order of `--help`."""
    group = group or typer.main.get_command(build_app())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def reference() -> str:
    """The whole page: an index, then a section for each command."""
    found = dict(commands())
    index = [
        f"| [`{name}`](#{name.replace(' ', '-')}) | {_paragraphs(command)[0]} |"
        for name, command in found.items()
    ]
    sections = [_section(name, command) for name, command in found.items()]
    return "\n".join([INTRODUCTION, "| Command | What it does |", "|---|---|", *index, "", *sections])


def _section(name: str, command: Any) -> str:
    parameters = [parameter for parameter in command.params if not parameter.hidden]
    arguments = [
        _spelling(each) if each.required else f"[{_spelling(each)}]"
        for each in parameters
        if each.param_type_name == "argument" or each.required
    ]
    usage = " ".join(["cinetaxa", name, *arguments, "[OPTIONS]"])
    rows = [f"| `{_spelling(each, every_name=True)}` | {_cell(_meaning(each))} |" for each in parameters]
    table = "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows])
    text = _paragraphs(command)
    return "\n\n".join([f"## `{name}`", f"```text\n{usage}\n```", *text, table]) + "\n"


def _spelling(parameter: Any, *, every_name: bool = False) -> str:
    value = (parameter.metavar or parameter.name.upper()).strip("[].")
    if parameter.param_type_name == "argument":
        return value + ("..." if parameter.nargs == -1 else "")
    names = ", ".join([*parameter.opts, *parameter.secondary_opts]) if every_name else parameter.opts[0]
    names = names if parameter.is_flag else f"{names} {parameter.metavar or value}"
    return names.replace("|", "\\|") if every_name else names


def _meaning(parameter: Any) -> str:
    text = re.sub(r"\s*\[default: (.*)\]$", r" Default: \1.", parameter.help or "")
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    if parameter.show_default and default not in (None, "", [], ()) and not isinstance(default, bool):
        text += f" Default: `{getattr(default, 'value', default)}`."
    return text.strip()


def _paragraphs(command: Any) -> list[str]:
    """A command's help as Markdown. A paragraph that starts with a backspace keeps its lines, as in Click."""
    return [
        f"```console{paragraph[1:]}\n```"
        if paragraph.startswith("\b")
        else _escaped(" ".join(paragraph.split()))
        for paragraph in inspect.cleandoc(command.help).split("\n\n")
    ]


def _escaped(text: str) -> str:
    """Markdown that shows a help text as the terminal does, with its options as code."""
    parts = text.split("`")
    parts[::2] = [
        re.sub(r"(?<![\w-])--[a-z-]+", r"`\g<0>`", re.sub(r"[*<]", r"\\\g<0>", p)) for p in parts[::2]
    ]
    return "`".join(parts)


def _cell(text: str) -> str:
    return _escaped(text).replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
