"""What a sweep returns: its runs, and their means and spreads."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pata.experiments._result import METRICS, Result
from pata.support import Array
from pata.tables import to_csv

Curves = dict[str, dict[str, dict[str, Array]]]


class Key(NamedTuple):
    env: str
    tactic: str
    seed: int

    def __str__(self) -> str:
        return f"{self.env} {self.tactic} seed {self.seed}"


@dataclass(frozen=True)
class Sweep:
    """What `sweep` returns. Each field is a dict by (env, tactic, seed).

    results: the `Result` of each run that finished.
    failures: the error of each that did not.
    warnings: the messages of each that gave any.
    """

    results: dict[Key, Result]
    failures: dict[Key, str]
    warnings: dict[Key, list[str]]

    def table(self) -> list[dict[str, Any]]:
        """Per system and tactic: the last round's metrics, with their deviations over seeds."""
        rows = []
        for (env, tactic), results in self._groups().items():
            failed = sum(key[:2] == (env, tactic) for key in self.failures)
            row: dict[str, Any] = {
                "env": env,
                "tactic": tactic,
                "runs": len(results),
                "failed": failed,
            }
            for metric in METRICS:
                last = [getattr(result.rounds[-1], metric) for result in results]
                values = [value for value in last if value is not None]
                row[metric] = float(np.mean(values)) if values else None
                row[f"{metric}_sd"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
            rows.append(row)
        return rows

    def curves(self) -> Curves:
        """`[env][tactic][metric]` is (seeds, rounds), with NaN where a round was not evaluated."""
        curves: Curves = {}
        for (env, tactic), results in self._groups().items():
            shape = (len(METRICS), len(results), max((len(r.rounds) for r in results), default=0))
            values = np.full(shape, np.nan)
            for row, result in enumerate(results):
                for column, entry in enumerate(result.rounds):
                    values[:, row, column] = [getattr(entry, metric) for metric in METRICS]
            if np.isfinite(values).any():
                curves.setdefault(env, {})[tactic] = dict(zip(METRICS, values, strict=True))
        return curves

    def to_csv(self) -> str:
        """`table()` as CSV text."""
        rows = self.table()
        return to_csv(list(rows[0]), (list(row.values()) for row in rows))

    def _groups(self) -> dict[tuple[str, str], list[Result]]:
        groups: dict[tuple[str, str], list[Result]] = {
            k[:2]: [] for k in [*self.results, *self.failures]
        }
        for key, result in self.results.items():
            groups[key[:2]].append(result)
        return groups
