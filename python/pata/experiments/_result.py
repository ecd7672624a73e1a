"""What a run returns, and its form in results.json."""

from dataclasses import dataclass, field
from typing import Any

from pata.support import Fields
from pata.tasks import Config

FORMAT = 1
METRICS = ("nrmse", "rmse", "llh", "coverage")


@dataclass(frozen=True)
class Round:
    """One round of a run. Round 0 is the initial fit.

    configs: the configurations that were added.
    failed: those whose simulation failed.
    nrmse, rmse, llh, coverage: on the test tasks, after adapting to each; None if not evaluated.
    """

    configs: list[Config]
    failed: list[Config] = field(default_factory=list)
    nrmse: float | None = None
    rmse: float | None = None
    llh: float | None = None
    coverage: float | None = None


@dataclass(frozen=True)
class Result:
    """What `run` returns.

    settings: every setting, given or not.
    rounds: a `Round` for the initial fit and for each acquisition.
    final: the last model's few_shot, zero_shot and new_controls metrics.
    stopped: the criterion that ended the run: budget, error, variance or exhausted.
    """

    settings: dict[str, Any]
    rounds: list[Round]
    final: dict[str, dict[str, float]] = field(default_factory=dict)
    stopped: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        rounds = [
            {name: value for name, value in _ROUND.write(entry).items() if value is not None}
            for entry in self.rounds
        ]
        return {"format": FORMAT, **_RESULT.write(self), "rounds": rounds}


_ROUND = Fields(Round, "configs failed nrmse rmse llh coverage")
_RESULT = Fields(Result, "settings rounds final stopped")


def result_from(content: dict[str, Any]) -> Result:
    return _RESULT.read(content | {"rounds": list(map(_ROUND.read, content["rounds"]))})
