"""Turns settings into the system, model, tactic and candidates that they describe."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pata import envs
from pata._checks import Array
from pata._errors import InputError, PataError
from pata.acquisition._secs import SECS
from pata.acquisition._tactic import Tactic
from pata.experiments._presets import idle_settings
from pata.experiments._settings import Settings
from pata.models._meta_gp import MetaGP
from pata.study._study import Study
from pata.tasks._data import Data
from pata.tasks._parameters import Parameter, Real
from pata.tasks._schema import Config, Schema
from pata.tasks._space import Space, schema_of


class Rig:
    """A system with the bounds, the varied parameters and the controls of the settings."""

    def __init__(self, system: envs.System, settings: Settings) -> None:
        self._system, self._settings = system, settings
        parameters = dict(system.space.parameters)
        moved = []
        for dimension, name in enumerate(list(parameters)[:2], start=1):
            if (bounded := _bounded(parameters[name], settings, dimension)) is not None:
                parameters[name] = bounded
                moved.append((dimension, name))
        varied = settings.conf_space_dim or len(parameters)
        if varied > len(parameters):
            raise InputError(
                f"conf_space_dim is {varied}, but the system has {len(parameters)} parameters"
            )
        whole = schema_of(Space(parameters))
        self._middle = _middle(whole)
        feasible = system.space.feasible
        self.space = Space(
            dict(list(parameters.items())[:varied]),
            feasible=None if feasible is None else lambda config: feasible(self._middle | config),
        )
        usual = _middle(schema_of(system.space))
        for dimension, name in moved:
            for side, edge in (("lower", "low"), ("upper", "high")):
                self.require_possible(
                    f"eval_{side}_bound_dim_{dimension}",
                    usual | {name: getattr(parameters[name], edge)},
                )

    def controls(self, task: int = 0, *, seed_offset: int = 0) -> Array:
        """With random control signals, each task number has its own."""
        seed = self._settings.seed + seed_offset
        if self._settings.control_signals == "random":
            seed = int(np.random.default_rng([seed, task]).integers(2**62))
        steps = self._settings.episode_length
        return self._system.controls(seed) if steps is None else self._system.controls(seed, steps)

    def run(self, config: Mapping[str, Any], controls: Array) -> Data:
        return self._system.run(self._middle | dict(config), controls)

    def given_tasks(self) -> list[Config]:
        names = list(self.space.parameters)
        rows = self._settings.train_envs or []
        if len(rows[0]) not in (len(names), len(self._middle)):
            raise InputError(
                f"train_envs has {len(rows[0])} values per task; it needs one each for {names}"
            )
        configs = [dict(zip(names, row, strict=False)) for row in rows]
        for index, config in enumerate(configs):
            self.require_possible(f"train_envs[{index}]", config)
        return configs

    def require_possible(self, source: str, config: Config) -> None:
        try:
            self.run(config, self.controls()[:1])
        except InputError as error:
            raise InputError(f"{source} is physically impossible: {error}") from None
        except PataError:  # It can be built; whether it diverges is for the run to find.
            return


def _middle(schema: Schema) -> Config:
    return schema.config(schema.from_cube(np.full((1, len(schema.parameters)), 0.5))[0])


def _bounded(parameter: Parameter, settings: Settings, dimension: int) -> Real | None:
    names = [f"eval_{side}_bound_dim_{dimension}" for side in ("lower", "upper")]
    low, high = (getattr(settings, name) for name in names)
    if low is None and high is None:
        return None
    try:
        if not isinstance(parameter, Real):
            raise InputError("that parameter is not a real number")
        return Real(
            parameter.low if low is None else low,
            parameter.high if high is None else high,
            log=parameter.log,
        )
    except InputError as error:
        raise InputError(f"{' and '.join(names)}: {error}") from None


def check_settings(settings: Settings) -> None:
    """Raises what a run would raise on starting."""
    rig = Rig(envs.make(settings.env), settings)
    if not settings.train_envs_rdn:
        rig.given_tasks()
    Study(rig.space, **study_arguments(settings, rig.space))


def study_arguments(settings: Settings, space: Space) -> dict[str, Any]:
    idle = idle_settings(settings)

    def used(*names: str) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in names if name not in idle}

    size = max(settings.budget, 1) if settings.tactic == "lhs" else None
    model = used(
        "prior",
        "inference",
        "shared_kernel",
        "latent_dim",
        "inducing_points",
        "train_steps",
        "adapt_steps",
    )
    return {
        "tactic": Tactic(
            settings.tactic, size=size, **used("horizon", "propagation", "metric", "p")
        ),
        "model": MetaGP(**model, seed=settings.seed),
        "candidates": _candidates(settings, len(space.parameters)),
        "seed": settings.seed,
    }


def _candidates(settings: Settings, parameters: int) -> SECS | int | None:
    side = settings.candidate_grid_size
    if settings.latent_space_filtering == "off":
        return None if side is None else int(side**parameters)
    if settings.latent_space_filtering == "opt":
        return SECS(
            grid_size=side or 40,
            alpha=settings.alpha,
            initial_trials=settings.bo_init_trials,
            trials=settings.bo_trials,
        )
    if settings.prior == "config":
        size = min(parameters, settings.latent_dim or parameters)
    else:
        size = settings.latent_dim or max(parameters, 2)
    first = [-settings.slack_min_const_dim_1, settings.slack_max_const_dim_1]
    further = [-settings.slack_min_const_dim_2, settings.slack_max_const_dim_2]
    return SECS(grid_size=side or 40, slack=[first] + [further] * (size - 1))
