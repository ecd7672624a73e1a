"""Notices dates whose day and month a spreadsheet has swapped.

Opened under another country's settings, 10/06/2024 becomes the sixth of October, while
13/06/2024 stays a text.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas

from pata.support import DAY, DataWarning, InputError, Ticks, warn

_CONVERTED = re.compile(r"\d{4}-")
_ADVICE = (
    "seems to have its day and month swapped, as happens when a spreadsheet opens another "
    "country's dates; give the instrument's own file, or correct the dates"
)


def check_for_swapped_dates(
    texts: Sequence[str], ticks: Ticks, fault: Callable[[int, str], InputError]
) -> None:
    """Refuses converted dates beside texts that no month fits, and warns of a log's lost nights."""
    dates = pandas.to_datetime(ticks, unit="ns")
    is_open = np.asarray(dates.day <= 12)
    if not is_open.any():
        return
    first = int((is_open & (dates.day != dates.month)).argmax())
    if not _CONVERTED.match(texts[first]) or any(
        bool(_CONVERTED.match(text)) != own for text, own in zip(texts, is_open, strict=True)
    ):
        return
    own, swapped = dates[is_open], ticks.copy()
    days = pandas.to_datetime({"year": own.year, "month": own.day, "day": own.month})
    swapped[is_open] = days.to_numpy("datetime64[ns]").astype(np.int64) + ticks[is_open] % DAY
    if not is_open.all() and np.ptp(swapped) < np.ptp(ticks):
        raise fault(first, _ADVICE)
    if _even_nights(swapped) > 0 == _even_nights(ticks):
        warn(str(fault(first, _ADVICE)), DataWarning)


def _even_nights(ticks: Ticks) -> int:
    """How often it steps over midnight as it does by day."""
    steps = np.diff(moments := np.unique(ticks))
    is_night = np.diff(moments // DAY) > 0
    return (
        0 if is_night.all() else int(np.sum(steps[is_night] <= 1.5 * np.median(steps[~is_night])))
    )
