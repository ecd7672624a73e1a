"""The settings of SECS, the thesis's safe exploration of candidate space."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from pata.support import InputError, as_array, as_count, as_number, require


@dataclass(frozen=True)
class SECS:
    """Candidates from a grid over the box of the embeddings, widened by slack on each side.

    A GP maps each grid point to a configuration. Points are rejected if that lies outside the
    space, or if the GP is unusually unsure of it.

    grid_size: points per side. Above three latent dimensions, its square in Sobol points.
    alpha: the share of the grid that must survive.
    slack: fixes the slack, as one number or (below, above) per dimension. By default Bayesian
        optimisation finds the largest total.
    max_slack: the most that it tries on a side.
    initial_trials: the spread-out trials that it begins with.
    trials: the trials that follow them.
    """

    _: KW_ONLY
    grid_size: int = 40
    alpha: float = 0.5
    slack: Any = None
    max_slack: float = 6.0
    initial_trials: int = 10
    trials: int = 20

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "grid_size": as_count("grid_size", self.grid_size, least=2, most=3000),
            "alpha": as_number("alpha", self.alpha),
            "max_slack": as_number("max_slack", self.max_slack, above=0),
            "initial_trials": as_count("initial_trials", self.initial_trials, most=1000),
            "trials": as_count("trials", self.trials, least=0, most=1000),
        }
        if not 0 <= self.alpha <= 1:
            raise InputError(f"alpha is {self.alpha}; it is a share, so it must be from 0 to 1")
        if self.slack is not None:
            slack = as_array("slack", self.slack)
            require("slack", slack, slack >= 0, "it widens the box, so it cannot be negative")
            if slack.shape not in ((), (2,)) and slack.shape[1:] != (2,):
                raise InputError(
                    f"slack has shape {slack.shape}; it must be one number, or (dimensions, 2)"
                )
            rows = np.atleast_2d(slack + np.zeros(2)).tolist()
            checked["slack"] = tuple(map(tuple, rows))
        for name, value in checked.items():
            object.__setattr__(self, name, value)
