"""What a run returns, and its form in results.json."""

from dataclasses import dataclass, field
from typing import Any

from pata.tasks._schema import Config

FORMAT = 1
METRICS = ("nrmse", "rmse", "llh", "coverage")


@dataclass(frozen=True)
class Round:
    """Round 0 is the initial fit. The metrics are the adapted ones; None if not evaluated."""

    configs: list[Config]
    failed: list[Config] = field(default_factory=list)
    nrmse: float | None = None
    rmse: float | None = None
    llh: float | None = None
    coverage: float | None = None


@dataclass(frozen=True)
class Result:
    """`final` holds the last model's few_shot, zero_shot and new_controls metrics. `stopped` is
    the criterion that ended the run: budget, error, variance or exhausted.
    """

    settings: dict[str, Any]
    rounds: list[Round]
    final: dict[str, dict[str, float]] = field(default_factory=dict)
    stopped: str | None = None

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Result":
        rounds = [Round(**entry) for entry in content["rounds"]]
        return cls(content["settings"], rounds, content["final"], content["stopped"])

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        rounds = [
            {name: value for name, value in vars(entry).items() if value is not None}
            for entry in self.rounds
        ]
        return {"format": FORMAT, **vars(self), "rounds": rounds}
