"""Turns settings into the system, model, tactic and candidates that they describe."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pata import envs
from pata.acquisition import MOST_CANDIDATES, SECS, Domain, Tactic
from pata.envs import (
    STEPS,
    Bounded,
    Feedback,
    Policy,
    alternating,
    check_controls,
    control_limits,
    step_of,
)
from pata.experiments._presets import idle_settings
from pata.experiments._settings import Settings
from pata.models import MetaGP
from pata.study import Study
from pata.support import Array, InputError, PataError, SettingWarning, takes, warn
from pata.tasks import (
    Config,
    Data,
    Parameter,
    Real,
    Recording,
    Space,
    Trajectory,
    kind_of,
    schema_of,
)


class Rig:
    """A system with the bounds, the varied parameters and the controls of the settings."""

    def __init__(self, system: Any, settings: Settings, policy: Policy | None = None) -> None:
        if policy is not None and not isinstance(system, Bounded):
            raise InputError("a policy needs a system of pata.envs; apply it in your own `run`")
        self._system, self._settings, self._policy = system, settings, policy
        if not isinstance(settings.controls, str):
            check_controls(system, np.array(settings.controls))
        if settings.record is None and settings.record_noise is not None:
            raise InputError("record_noise has no effect without record")
        parameters = dict(system.space.parameters)
        for name in ("eval_lower_bound_dim_2", "eval_upper_bound_dim_2"):
            if len(parameters) == 1 and getattr(settings, name) is not None:
                warn(f"{name} has no effect on a system with one parameter", SettingWarning)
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
        self._middle = schema_of(Space(parameters)).middle()
        own, is_whole = system.space, varied == len(parameters)
        whole = Domain(
            Space(
                parameters, constraints=() if is_whole else own.constraints, feasible=own.feasible
            )
        )

        def feasible(config: Config) -> bool:
            return bool(whole.allowed(whole.schema.table([self._middle | config]))[0])

        self.space = Space(
            dict(list(parameters.items())[:varied]),
            constraints=own.constraints if is_whole else (),
            feasible=feasible if own.feasible or (own.constraints and not is_whole) else None,
        )
        usual = schema_of(system.space).middle()
        for dimension, name in moved:
            for side, edge in (("lower", "low"), ("upper", "high")):
                self.require_possible(
                    f"eval_{side}_bound_dim_{dimension}",
                    usual | {name: getattr(parameters[name], edge)},
                )

    @property
    def is_random(self) -> bool:
        return takes(self._system.run, "seed")

    @property
    def is_noisy(self) -> bool:
        return hasattr(self._system, "run_noiseless") and self._settings.record is None

    @property
    def has_new_controls(self) -> bool:
        """Whether another seed gives other controls."""
        return self._settings.controls == "random" and self._policy is None

    def run(self, config: Mapping[str, Any], task: int, *, seed_offset: int = 0) -> Data:
        """The task's number decides whatever is random, so a resumed run draws the same."""
        seed = int(np.random.default_rng([self._settings.seed, task, 1]).integers(2**31))
        controls = self._controls(task, seed_offset)
        keywords = {"seed": seed} if self.is_random else {}
        data = self._system.run(self._middle | dict(config), controls, **keywords)
        return data if self._settings.record is None else self._recorded(data, seed)

    def _recorded(self, data: Data, seed: int) -> Data:
        columns, share = self._settings.record or [], self._settings.record_noise or 0.0
        if not isinstance(data, Trajectory) or columns[-1] >= data.states.shape[1]:
            raise InputError(f"record is {columns}, but the system gives {data!r}")
        readings, controls = kind_of(data).log()
        noisy = np.random.default_rng(seed).normal(readings, share * self._usual_spread)[:, columns]
        angles = [columns.index(angle) for angle in data.angles if angle in columns]
        return Recording(
            np.arange(len(noisy)) * step_of(self._system), noisy, controls, angles=angles
        )

    @cached_property
    def _usual_spread(self) -> Array:
        """Of each state of the middle configuration, so that all tasks have the same sensors."""
        keywords = {"seed": 0} if self.is_random else {}
        return self._system.run(self._middle, self._controls(0, 0), **keywords).states.std(axis=0)

    def run_noiseless(self, config: Mapping[str, Any], task: int, *, seed_offset: int = 0) -> Data:
        return self._system.run_noiseless(
            self._middle | dict(config), self._controls(task, seed_offset)
        )

    def _controls(self, task: int, seed_offset: int) -> Any:
        """With random control signals, each task number has its own."""
        kind, steps = self._settings.controls, self._settings.episode_length
        if self._policy is not None:
            return Feedback(self._policy, steps or STEPS)
        if not isinstance(kind, str):
            return np.array(kind)
        if kind == "alternating":
            return alternating(control_limits(self._system), steps or STEPS)
        seed = self._settings.seed + seed_offset
        if self._settings.control_signals == "random":
            seed = int(np.random.default_rng([seed, task]).integers(2**62))
        return self._system.controls(seed) if steps is None else self._system.controls(seed, steps)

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
            self.run(config, 0)
        except InputError as error:
            raise InputError(f"{source} is physically impossible: {error}") from None
        except PataError:  # It can be built; whether it diverges is for the run to find.
            return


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


def make_system(settings: Settings) -> envs.System:
    if settings.vary is None:
        return envs.make(settings.env)
    ranges = {
        name: Real(low, high, log=bool(flags))
        for name, (low, high, *flags) in settings.vary.items()
    }
    if settings.mjcf is None:
        return envs.from_registry(settings.env, ranges)
    return envs.from_mjcf(
        settings.mjcf,
        ranges,
        step=settings.control_step,
        periodic=settings.periodic,
        start=settings.start,
    )


def check_settings(settings: Settings, system: envs.System) -> None:
    """Raises what a run would raise on starting."""
    envs.try_out(system)
    rig = Rig(system, settings)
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
        if side is not None and side**parameters > MOST_CANDIDATES:
            raise InputError(
                f"candidate_grid_size is {side}, which with {parameters} parameters makes more "
                f"than {MOST_CANDIDATES:,} candidates"
            )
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
