"""Numbers as people write them: 1,5 and 1.5, with or without groups of thousands, and 50%."""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from pata.tables._cells import Cell, Share, text_of
from pata.tasks import dimension

MARKS = (".", ",")
MISSING = frozenset({"", "na", "n/a", "n.a.", "nan", "null", "none", "-", "?", "#n/a", "."})
_FAR = 100  # times the largest of the others
_SPACERS = " \u00a0\u202f\u2009'\u2019"
# The minus sign and full-width forms. Unicode normalisation would also turn 10² into 102.
_PLAIN = {0x2212: "-", **{code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}}
_PATTERNS = {
    mark: re.compile(
        r"(?:[+-] *)?"
        rf"(?:(?:[1-9]\d{{0,2}}(?:[{other}{_SPACERS}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        rf"(?:[eEdD][+-]?\d+|[{_SPACERS}]?%)?",
        re.ASCII,
    )
    for mark, other in (MARKS, MARKS[::-1])
}
_TIME = re.compile(
    r"[+-]?(\d+ days?,? [+-]?|\d+\.)?\d+:\d\d"
    r"|\d{1,4}([-/.])\d\d?\2\d{1,4}(?!\d)|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}\b"
)


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.casefold() in MISSING or not cell.strip("-"))


def is_error(cell: Cell) -> bool:
    """A spreadsheet's #DIV/0! or #NAME?, in any language: a value gone wrong, not a comment."""
    return isinstance(cell, str) and cell.isupper() and bool(re.fullmatch(r"#[\w/¡¿]+[!?]", cell))


def is_time(cell: Cell) -> bool:
    """Whether it begins as a date, a time of day or a duration does."""
    return isinstance(cell, str) and bool(_TIME.match(cell))


def is_percentage(cell: Cell) -> bool:
    has_sign = isinstance(cell, str) and cell.endswith(("%", "\uff05"))
    return isinstance(cell, Share) or (has_sign and bool(readings(cell)))


def without_percent_sign(cell: Cell) -> Cell:
    """45 for 45%."""
    if isinstance(cell, Share):
        return float(f"{100 * cell:.15g}")
    return cell.rstrip("%\uff05").strip() if isinstance(cell, str) else cell


def as_shown(cell: Cell) -> str:
    return f"{100 * cell:g}%" if isinstance(cell, Share) else text_of(cell)


@lru_cache(maxsize=2**16)
def readings(cell: Cell) -> dict[str, float]:
    """Its value under each decimal mark that makes it a finite number."""
    if not isinstance(cell, str):
        return dict.fromkeys(MARKS, float(cell)) if math.isfinite(cell) else {}
    text, values = cell.translate(_PLAIN).removeprefix("'"), {}
    for mark, pattern in _PATTERNS.items():
        if pattern.fullmatch(text):
            plain = re.sub(rf"[^\d{mark}eEdD+-]", "", text.replace("%", "e-2")).replace(",", ".")
            if math.isfinite(value := float(re.sub("[dD]", "e", plain))):
                values[mark] = value
    return values


def limit_of(cell: Cell) -> tuple[int, Cell]:
    """-1 and the number for such as <0.1, and 1 for >100. Any other cell has 0, and stays whole."""
    match = isinstance(cell, str) and re.fullmatch(r"([<≤>≥])=?\s*(.+)", cell.translate(_PLAIN))
    if match and readings(match[2]):
        return (-1 if match[1] in "<≤" else 1), match[2]
    return 0, cell


def label_number(label: str) -> float | None:
    """The number that a label spells. The wells 1D2 and 1E2 and long serial numbers spell none."""
    numbers = set(readings(label).values())
    if len(numbers) != 1 or re.search("[dDeE][0-9]", label):
        return None
    number = numbers.pop()
    return number if abs(number) < 2**53 else None


def is_ambiguous(cell: Cell) -> bool:
    """Such as 1,234."""
    return len(set(readings(cell).values())) > 1


def marks_shown(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks that some cell leaves no doubt about."""
    numbers = (readings(cell) or readings(_without_unit(cell)) for cell in cells)
    return {next(iter(found)) for found in numbers if len(found) == 1}


def _without_unit(cell: Cell) -> Cell:
    match = re.fullmatch(r"(-?\d+[.,]\d+) ?(\D+)", str(cell))
    return match[1] if match and dimension(match[2]) else cell


def decimal_mark(
    column: list[Cell], table_marks: Callable[[], set[str]], delimiter: str | None
) -> str | None:
    """What settles the column's ambiguous cells, if anything does."""
    doubtful = [cell for cell in column if is_ambiguous(cell)]
    written = {mark for cell in doubtful for mark in MARKS if mark in str(cell)}
    if shown := marks_shown(column):
        # Beside 0,5 and 2,5, a 1.875 was rather typed with the other mark.
        clear = [abs(v) for c in column if not is_ambiguous(c) for v in readings(c).values() if v]
        mark, misses = min(shown), _misses(doubtful, clear or [1.0])
        is_odd = mark not in written and misses[mark] > _FAR * min(misses.values())
        return None if len(shown) > 1 or is_odd else mark
    if sizes := [abs(cell) for cell in column if cell and not isinstance(cell, str)]:
        # Texts among a workbook's true numbers take the mark of its other texts, or else a point,
        # unless their size speaks against it.
        mark, misses = "," if table_marks() == {","} else ".", _misses(doubtful, sizes)
        return mark if misses[mark] == min(misses.values()) else None
    if len(in_table := table_marks()) == 1:
        # A column with three decimals throughout may follow another custom than its neighbours,
        # so groups of thousands are believed only beside plain numbers.
        has_plain = any(readings(cell) and not is_ambiguous(cell) for cell in column)
        return next(iter(in_table)) if written == in_table or has_plain else None
    # Only commas between the cells show that 1.000 beside 500 is no thousand.
    is_open = delimiter == ";" or (
        delimiter != "," and any(re.fullmatch(r"[1-9]\d\d", str(cell)) for cell in column)
    )
    return "." if written == {"."} and not in_table and not is_open else None


def _misses(doubtful: list[Cell], sizes: list[float]) -> dict[str, float]:
    """Under each mark, by what factor the nearest of those cells lies outside these sizes."""
    low, high = min(sizes), max(sizes)
    values = {mark: [abs(readings(cell)[mark]) for cell in doubtful] for mark in MARKS}
    return {
        m: min((max(low / v, v / high, 1) for v in own), default=1) for m, own in values.items()
    }
