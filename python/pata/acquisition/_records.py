"""Tactics, candidates and costs as a study's file holds them. None is for the user's own code."""

from typing import Any

from pata.acquisition._costs import Cost, CostColumn
from pata.acquisition._secs import SECS
from pata.acquisition._tactic import Tactic
from pata.support import Fields, Record

_TACTIC = Fields(Tactic, "name metric p horizon propagation rank size")
_SECS = Fields(SECS, "grid_size alpha slack max_slack initial_trials trials")
_COSTS = Fields(CostColumn, "name configs costs is_of_results")


def tactic_record(tactic: object) -> Record | None:
    return _TACTIC.write(tactic) if isinstance(tactic, Tactic) else None


def read_tactic(record: Record) -> Tactic:
    return _TACTIC.read(record)


def candidates_record(candidates: int | SECS) -> Any:
    return _SECS.write(candidates) if isinstance(candidates, SECS) else candidates


def read_candidates(record: Any) -> int | SECS:
    return _SECS.read(record) if isinstance(record, dict) else record


def cost_record(cost: Cost) -> Any:
    return _COSTS.write(cost) if isinstance(cost, CostColumn) else None if callable(cost) else cost


def read_cost(record: Any) -> Cost:
    return _COSTS.read(record) if isinstance(record, dict) else record
