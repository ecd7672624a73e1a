"""Finds the unused columns that date or name a sheet's runs."""

import re
from dataclasses import replace

from pata.support import fold
from pata.tables._cells import text_of
from pata.tables._columns import Columns
from pata.tables._numbers import is_missing

_RUN = "run|sample|specimen|batch|lot|plot|plate|test|trial|exp(eriment)?|sampling|harvest"
_TITLE = re.compile(
    rf"year|season|week|date|datum|jahr|id|({_RUN})[ _]?(date|id|n[or]\.?|number|#)?"
)
_OF_SAMPLES = re.compile(r"id |sample(?![ _]?date)|specimen(?![ _]?date)")


def batch_of(columns: Columns) -> dict[str, list[str]]:
    """Their different cells. Each title has the form of those, as a date may be written anew."""
    found = {}
    for place, title in enumerate(map(fold, map(text_of, columns.header or ()))):
        if _TITLE.fullmatch(title) and place not in columns.places.values():
            texts = map(text_of, replace(columns, places={"": place}).sample(""))
            if cells := [text for text in dict.fromkeys(texts) if not is_missing(text)]:
                found[f"{title} {re.sub(r'[0-9]+', '#', cells[0])}"] = cells
    # An export of the same samples may bear a new date.
    return {title: own for title, own in found.items() if _OF_SAMPLES.match(title)} or found
