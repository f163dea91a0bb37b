"""Puts every command behind the workspace's check of its outputs."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from cinetaxa.cli.options import DEFAULT_WORKSPACE, open_workspace

OUTPUTS = ("output", "problems", "repaired", "plot", "per_user", "figures")
"""The names of the parameters that commands write to. Any other may name an input."""


def guard_outputs(app: typer.Typer) -> None:
    """Make each command of an app and of its groups check its outputs before it starts."""
    for command in app.registered_commands:
        command.callback = command.callback and _guarded(command.callback, command.name)
    for group in app.registered_groups:
        if group.typer_instance:
            guard_outputs(group.typer_instance)


def _guarded(command: Callable[..., Any], name: str | None) -> Callable[..., Any]:
    @wraps(command)
    def checked(**arguments: Any) -> Any:
        if outputs := [arguments[key] for key in OUTPUTS if arguments.get(key)]:
            others = [value for key, value in arguments.items() if key not in (*OUTPUTS, "workspace")]
            inputs = [each for value in others for each in (value if isinstance(value, list) else [value])]
            inputs += [each.partition("=")[2] for each in inputs if isinstance(each, str)]  # RECIPE=SRC
            open_workspace(arguments.get("workspace", DEFAULT_WORKSPACE)).check_outputs(
                outputs, inputs, slice_for=arguments["recipe"] if name == "slice" else None
            )
        return command(**arguments)

    return checked
