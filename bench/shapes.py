"""The problems that the speed benchmarks share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pata

Array = NDArray[Any]


@dataclass(frozen=True)
class Shape:
    x: Array  # (M, D)
    y: Array  # (M, E)
    lengthscales: Array  # (E, D)
    signal: Array  # (E,)
    noise: Array  # (E,)

    @classmethod
    def random(cls, basis: int = 300, inputs: int = 8, outputs: int = 4) -> "Shape":
        """By default, the standard shape."""
        rng = np.random.default_rng(0)
        x = rng.normal(size=(basis, inputs))
        y = np.sin(x @ rng.normal(size=(inputs, outputs)) / np.sqrt(inputs))
        y += 0.1 * rng.normal(size=y.shape)
        lengthscales = np.sqrt(inputs) * rng.uniform(0.7, 1.4, (outputs, inputs))
        return cls(x, y, lengthscales, rng.uniform(0.8, 1.5, outputs), np.full(outputs, 0.01))

    def posterior(self, rows: slice = slice(None), **options: Any) -> pata.gp.Posterior:
        return pata.gp.Posterior.exact(
            self.x[rows],
            self.y[rows],
            lengthscales=self.lengthscales,
            signal_variance=self.signal,
            noise_variance=self.noise,
            **options,
        )

    def points(self, count: int, seed: int = 1) -> Array:
        return np.random.default_rng(seed).normal(size=(count, self.x.shape[1]))

    def covariances(self, count: int) -> Array:
        """General ones: full rank, and too wide for the series."""
        inputs = self.x.shape[1]
        roots = (
            np.random.default_rng(2).normal(size=(count, inputs, inputs)) * 0.5 / np.sqrt(inputs)
        )
        return roots @ roots.transpose(0, 2, 1)


def cartpole_study(tactic: Any = "auto", seed: int = 0) -> pata.Study:
    """The cart protocol without evaluation, up to and including the last fit."""
    env = pata.envs.make("cartpole")
    controls = env.controls(seed)
    study = pata.Study(env.space, tactic=tactic, seed=seed)
    for mass, length in np.random.default_rng(seed).uniform(0.3, 3.5, (2, 2)):
        config = {"mass": mass, "length": length}
        study.tell(config, env.run(config, controls))
    study.run(lambda config: env.run(config, controls), stop=8)
    _ = study.model
    return study
