"""Goals as a study's file holds them. docs/formats.md lists the fields."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pata.goals._goals import Goal, Maximize, Minimize, Target, Within
from pata.support import Fields, Record, entry_names
from pata.tasks import Data

_KINDS: dict[str, tuple[type[Goal], str]] = {
    "maximize": (Maximize, "of at"),
    "minimize": (Minimize, "of at"),
    "target": (Target, "value of at"),
    "within": (Within, "low high of at"),
}


def goals_record(goals: Sequence[Goal]) -> list[Record] | None:
    """None if one holds a function or a whole run, which are never stored."""
    records = []
    for goal in goals:
        names = [name for name, (kind, _) in _KINDS.items() if type(goal) is kind]
        is_run = isinstance(goal.at, tuple) and any(map(np.ndim, goal.at))
        if not names or callable(goal.of) or is_run or isinstance(goal.at, Data):
            return None
        record = Fields(*_KINDS[names[0]]).write(goal)
        records.append(record | {"kind": names[0], "at": _plain(goal.at)})
    return records


def read_goals(records: Sequence[Record]) -> list[Goal]:
    return [Fields(*_KINDS[record["kind"]]).read(record) for record in records]


def _plain(at: Any) -> Any:
    if names := entry_names(at):
        return {name: _plain(at[name]) for name in names}
    return np.asarray(at).tolist()
