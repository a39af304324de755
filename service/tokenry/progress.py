"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

Report = Callable[[str, int, int | None], object]


@contextmanager
def progress_bar() -> Iterator[Report]:
    """Yield `report(phase, done, total)`, which draws a progress bar if there is a terminal."""
    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description:<10}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    hidden = not console.file.isatty()
    with progress.Progress(
        *columns, console=console, transient=True, disable=hidden, redirect_stdout=False
    ) as display:
        tasks: dict[str, progress.TaskID] = {}

        def report(phase: str, done: int, total: int | None) -> None:
            if phase not in tasks:
                for finished in tasks.values():
                    display.update(finished, visible=False)
                tasks[phase] = display.add_task(phase, total=None)
            display.update(tasks[phase], completed=done, total=total or None, visible=True)

        yield report
