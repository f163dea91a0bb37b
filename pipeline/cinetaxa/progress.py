"""Progress bars for long work. They are drawn on stderr, and only inside `shown()`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: "ContextVar[Progress | None]" = ContextVar("display", default=None)


@contextmanager
def shown() -> Iterator[None]:
    """Draw a bar for each task that starts inside this block."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    display = Progress(
        *columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """One bar. Call the yielded function with the number of units just finished."""
    display = _display.get()
    if display is None:
        yield lambda _units: None
        return
    bar = display.add_task(description, total=total)
    display.start()
    try:
        yield lambda units: display.advance(bar, units)
    finally:
        display.remove_task(bar)
        if not display.tasks:
            display.stop()
