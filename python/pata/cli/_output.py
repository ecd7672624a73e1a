"""Results go to standard output, and progress to standard error."""

import argparse
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def add_out(parser: argparse.ArgumentParser, text: str, metavar: str = "FILE") -> None:
    parser.add_argument("--out", metavar=metavar, help=text)
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace a file there, even if pata did not write it or it has changed since",
    )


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
