"""Finds a change of summer time in stamps of local time, and counts on through it."""

import numpy as np
import pandas
from numpy.typing import NDArray

from pata.support import DAY, HOUR, Ticks

# A zone for each rule of summer time. Only the moments of change matter, since times are relative.
_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "America/Santiago"),
    *("Australia/Sydney", "Pacific/Auckland", "Asia/Jerusalem", "Africa/Cairo"),
)


def zone_shown(ticks: Ticks) -> str | None:
    """A zone whose summer time turns a jump of an hour in these times into a usual step."""
    jumps = _hour_jumps(ticks)
    for zone in _ZONES if len(jumps) else ():
        if (steady := in_utc(ticks, zone)) is None:
            continue
        steps, usual = np.diff(steady)[jumps] * _direction(ticks), _usual_step(ticks)
        is_mended = np.abs(steps - usual) <= _slack(usual)
        # An hourly log with gaps may lack just that hour by chance.
        is_telling = np.abs(np.diff(ticks)[jumps]) != 2 * HOUR
        if is_mended.all() or (is_mended & is_telling).any():
            return zone
    return None


def in_utc(ticks: Ticks, zone: str) -> Ticks | None:
    """None if a time did not occur there, or if its neighbours leave open which of two it is."""
    if _direction(ticks) < 0:
        return None if (back := in_utc(ticks[::-1], zone)) is None else back[::-1]
    local = pandas.to_datetime(ticks, unit="ns")
    summer, winter = (
        local.tz_localize(zone, ambiguous=np.full(len(local), own), nonexistent="NaT")
        for own in (True, False)
    )
    if summer.hasnans:
        return None
    found, twice = summer.asi8.copy(), np.flatnonzero(summer != winter)
    for rows in np.split(twice, np.flatnonzero(np.diff(twice) > 1) + 1) if len(twice) else ():
        steps = np.diff(ticks[rows])
        before, after = (
            ticks[row] if 0 <= row < len(ticks) else 0 for row in rows[[0, -1]] + [-1, 1]
        )
        is_led = 0 < ticks[rows[0]] - before <= HOUR
        is_followed = 0 < after - ticks[rows[-1]] <= HOUR
        if (split := _evenest_split(ticks, summer.asi8, winter.asi8, rows)) is not None:
            rows = rows[split:]
        elif (steps < 0).any():
            rows = rows[np.argmax(steps < 0) + 1 :]
        elif is_led and is_followed and len(steps) and not steps.any():
            rows = rows[len(rows) // 2 :]
        elif is_led == is_followed:
            return None
        elif is_led:
            continue
        found[rows] = winter.asi8[rows]
    return found


def _evenest_split(
    ticks: Ticks, summer: Ticks, winter: Ticks, rows: NDArray[np.intp]
) -> int | None:
    """How many of a slow log's rows in the repeated hour are summer's, if that evens its steps."""
    if rows[0] == 0 or rows[-1] + 1 == len(ticks) or len(rows) > 2:
        return None
    for split in range(len(rows) + 1):
        times = np.append(
            summer[rows[0] - 1 : rows[0] + split], winter[rows[0] + split : rows[-1] + 2]
        )
        if (np.abs(np.diff(times) - _usual_step(ticks)) <= _slack(HOUR)).all():
            return split
    return None


def leads_between(first: int, last: int, zone: str) -> set[int]:
    """How far the zone is ahead of UTC, from one local time to another."""
    ticks = np.append(np.arange(first, last, DAY), last)
    local = pandas.to_datetime(ticks, unit="ns")
    moments = local.tz_localize(zone, ambiguous=np.ones(len(ticks), bool), nonexistent="NaT")
    return set((ticks - moments.asi8)[moments.notna()].tolist())


def local_time(utc: int, zone: str) -> int:
    return int(pandas.Timestamp(utc, tz="UTC").tz_convert(zone).tz_localize(None).value)


def may_change_between(first: int, last: int) -> bool:
    return any(len(leads_between(first, last, zone)) > 1 for zone in _ZONES)


def _hour_jumps(ticks: Ticks) -> NDArray[np.intp]:
    """The steps that are an hour longer or shorter than usual."""
    steps = np.diff(ticks) * _direction(ticks)
    if not (steps > 0).any() or (usual := _usual_step(ticks)) > DAY:
        return np.empty(0, np.intp)
    is_jump = np.abs(np.abs(steps - usual) - HOUR) <= _slack(usual)
    # Where each hour has several rows, the repeated one only has more.
    return np.flatnonzero(is_jump & ((steps != 0) | (np.mean(steps == 0) < 0.3)))


def _usual_step(ticks: Ticks) -> int:
    steps = np.diff(ticks) * _direction(ticks)
    return int(np.quantile(steps[steps > 0], 0.5, method="lower"))


def _slack(step: int) -> int:
    return min(3 * step, HOUR // 8)


def _direction(ticks: Ticks) -> int:
    return -1 if np.sign(np.diff(ticks)).sum() < 0 else 1
