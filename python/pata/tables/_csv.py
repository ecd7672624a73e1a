"""CSV that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

# Apostrophes of the text's own are guarded too, so that taking one off always undoes the guard.
_FORMULA = re.compile(r"'*\s*[=+@-]")


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A text that would run as a formula gets an apostrophe, which our reader takes off again."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([_guarded(value) for value in row] for row in (columns, *rows))
    return text.getvalue()


def _guarded(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(text: str) -> str:
    return text[1:].strip() if text[:1] == "'" and _FORMULA.match(text) else text


def is_formula(cell: Any) -> bool:
    """A text without its guard. A negative number needs none."""
    return (
        isinstance(cell, str)
        and cell[:1] in (*"=+@-",)
        and not re.fullmatch(r"[\d.,eE+-]*\d", cell)
    )
