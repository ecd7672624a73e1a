"""Results go to standard output, and progress to standard error."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=1, allow_nan=False))


def cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{name}={cell(part)}" for name, part in value.items())
    if isinstance(value, list):
        return "\n".join(map(cell, value))
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Cells are plain text: brackets in a user's names are not markup, and nothing is cut."""
    table = Table(box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell(value)) for value in row))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000
    console.print(table)


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Yields a function that counts one step, with a note. A log gets a line for each."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    bar = Progress(*columns, console=console)
    with bar if console.is_terminal else nullcontext():
        task = bar.add_task(title, total=total, note="")

        def advance(note: str, done: int | None = None, total: int | None = total) -> None:
            bar.update(task, completed=done or bar.tasks[0].completed + 1, total=total, note=note)
            if not console.is_terminal:
                console.out(f"{title} {bar.tasks[0].completed:.0f}/{total} {note}", highlight=False)

        yield advance
