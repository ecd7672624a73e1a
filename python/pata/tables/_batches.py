"""Finds the unused columns that date or name a sheet's runs."""

import re
from dataclasses import replace

from pata.study import Batch
from pata.support import fold
from pata.tables._cells import text_of
from pata.tables._columns import Columns
from pata.tables._numbers import is_missing, is_time, readings

_SAMPLES = r"id|(sample|specimen|injection)[ _]?(id|name|n[or]\.?|number|#)?"
_RUNS = (
    r"(run|batch|lot|shot|part|serial|plot|plate|test|trial|exp(eriment)?)"
    r"[ _]?(id|n[or]\.?|number|#)?"
)
# A bare date may be that of the export.
_TIMES = r"year|season|week|jahr|(run|test|trial|sampl(e|ing)|harvest)[ _]?date"


def batch_of(columns: Columns) -> Batch:
    """The same samples are the same runs, whatever else differs."""
    samples = _cells_under(columns, _SAMPLES)
    are_named = any(not readings(cells[0]) for cells in samples.values())
    stamps = {title: own for title, own in _cells_under(columns, ".+").items() if _are_stamps(own)}
    return Batch(samples or _cells_under(columns, f"{_RUNS}|{_TIMES}") | stamps, are_named)


def _are_stamps(cells: list[str]) -> bool:
    """Under any title. They differ from row to row, so they are not those of the export."""
    return len(cells) > 1 and all(is_time(own) and ":" in own for own in cells)


def _cells_under(columns: Columns, titles: str) -> dict[str, list[str]]:
    """The different ones. Each title has the form of those, as a date may be written anew."""
    found = {}
    for place, title in enumerate(map(fold, map(text_of, columns.header or ()))):
        if re.fullmatch(titles, title) and place not in columns.places.values():
            texts = map(text_of, replace(columns, places={"": place}).sample(""))
            if cells := [text for text in dict.fromkeys(texts) if not is_missing(text)]:
                found[f"{title} {re.sub(r'[0-9]+', '#', cells[0])}"] = cells
    return found
