"""Cart-poles on which choosing is harder."""

from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from pata.envs._carts import CartPoles
from pata.envs._controls import Bounded
from pata.support import Array
from pata.tasks import Space, Trajectory, schema_of, unwrapped_trajectory

_HIDDEN_MASS = (0.4, 3.0)
_NOISE = 0.02  # of each state's standard deviation


class _Variant(Bounded):
    def __init__(self) -> None:
        self._plain = CartPoles(poles=1, step=0.2)
        self.space, self._limits = self._plain.space, self._plain._limits


class IdleParameters(_Variant):
    """Further parameters that do nothing."""

    def __init__(self, count: int) -> None:
        super().__init__()
        idle = {f"idle_{number}": (0.3, 3.5) for number in range(1, count + 1)}
        self.space = Space({**self.space.parameters, **idle})

    def run(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        mass, length = schema_of(self.space).row(config)[:2]
        return self._plain.run({"mass": mass, "length": length}, controls)


class HiddenMass(_Variant):
    """Only the length is chosen; each run draws a mass."""

    def __init__(self) -> None:
        super().__init__()
        self.space = Space({"length": self.space.parameters["length"]})

    def run(
        self, config: Mapping[str, Any], controls: Any, *, seed: int | None = None
    ) -> Trajectory:
        (length,) = schema_of(self.space).row(config)
        mass = np.random.default_rng(seed).uniform(*_HIDDEN_MASS)
        return self._plain.run({"mass": mass, "length": length}, controls)


class NoisySensors(_Variant):
    """The noise is in the record alone: the system and any policy see the true states."""

    def run(
        self, config: Mapping[str, Any], controls: Any, *, seed: int | None = None
    ) -> Trajectory:
        truth = self.run_noiseless(config, controls)
        noise = _NOISE * self._spreads * np.random.default_rng(seed).normal(size=truth.states.shape)
        return unwrapped_trajectory(truth.states + noise, truth.controls, truth.angles)

    def run_noiseless(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        """Experiments score errors against this."""
        return self._plain.run(config, controls)

    @cached_property
    def _spreads(self) -> Array:
        """Over the even 7 x 7 grid, under the controls of seed 0."""
        runs = (
            self._plain.run({"mass": mass, "length": length}, self.controls(0)).states
            for mass, length in product(np.linspace(0.3, 3.5, 7), repeat=2)
        )
        return np.concatenate(list(runs)).std(axis=0)
