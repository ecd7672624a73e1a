"""The settings of a run, declared once: the flags, the TOML keys and results.json follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from pata.acquisition import METRICS, PROPAGATIONS, UTILITIES
from pata.envs import canonical_name, is_gymnasium_id, names as env_names
from pata.experiments._own_system import as_controls, as_ranges
from pata.models import INFERENCES, PRIORS
from pata.support import (
    InputError,
    SettingWarning,
    as_array,
    as_count,
    as_flag,
    as_list,
    as_matrix,
    as_number,
    as_option,
    as_path,
    did_you_mean,
    warn,
)

Check = Callable[[str, Any], Any]
MODELS = ("MetaGP", "MLGP", "MLSVGP")


def setting(default: Any, check: Check, text: str, *aliases: str) -> Any:
    return field(default=default, metadata={"check": check, "help": text, "aliases": aliases})


def one_of(*options: str) -> Check:
    return partial(as_option, options=options)


def count(least: int = 1, most: float = 1e9) -> Check:
    return partial(as_count, least=least, most=most)


def _share(name: str, value: Any) -> float:
    if not 0 <= (share := as_number(name, value)) <= 1:
        raise InputError(f"{name} is {value}; it is a share, so it must be from 0 to 1")
    return share


def _upward(name: str, value: Any) -> float:
    if (slack := as_number(name, value)) < 0:
        raise InputError(
            f"{name} is {value}; it is added to the largest mean, so it must be at least 0"
        )
    return slack


def _evaluation(name: str, value: Any) -> bool | str:
    if isinstance(value, str) and value.lower() == "final":
        return "final"
    if not isinstance(value, bool):
        raise InputError(f"{name} is {value!r}; it must be true, false or 'final'")
    return value


def _filtering(name: str, value: Any) -> str:
    if not isinstance(value, bool | str):
        raise InputError(f"{name} is {value!r}; it must be off, opt or fixed")
    word = value.lower() if isinstance(value, str) else "opt" if value else "off"
    if word not in ("off", "opt", "fixed"):
        warn(
            f"{name} is {value!r}, which like any word but 'opt' and 'off' means 'fixed'",
            SettingWarning,
        )
        return "fixed"
    return word


def _env(name: str, value: Any) -> str:
    if isinstance(value, str) and value.lower().endswith((".xml", ".mjcf")):
        raise InputError(f"{name} is {value!r}; give your own model as mjcf, with vary")
    is_own = is_gymnasium_id(value) or (isinstance(value, str) and value == "mjcf")
    return value if is_own else canonical_name(name, value)


def _path(name: str, value: Any) -> str:
    return str(as_path(name, value))


def _joints(name: str, value: Any) -> list[str]:
    words = value.split(",") if isinstance(value, str) else as_list(name, value, "joints' names")
    names = [str(word).strip() for word in words]
    return [] if names in ([""], ["none"]) else names


def _state(name: str, value: Any) -> list[float]:
    return as_array(name, value).ravel().tolist()


def _columns(name: str, value: Any) -> list[int]:
    if isinstance(value, str):
        value = [int(word) if word.strip().isdecimal() else word for word in value.split(",")]
    given = [value] if isinstance(value, int) else as_list(name, value, "state columns")
    if not given:
        raise InputError(f"{name} is empty; it needs at least one state column")
    return sorted({as_count(f"{name}[{i}]", column, least=0) for i, column in enumerate(given)})


def _rows(name: str, value: Any) -> list[list[float]]:
    rows: list[list[float]] = as_matrix(name, value).tolist()
    if not rows:
        raise InputError(f"{name} is empty; it needs at least one configuration")
    return rows


_positive = partial(as_number, above=0)
_downward = partial(as_number, most=0)


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the system, tactic or model. Aliases are the thesis's names."""

    preset: str = setting(
        "default", one_of("default", "thesis"), "'thesis' starts from the thesis's settings"
    )
    env: str = setting(
        "cartpole", _env, f"the system: {', '.join(env_names())}; or a Gymnasium id, with vary"
    )
    mjcf: str | None = setting(None, _path, "in its place, your own MuJoCo model")
    vary: dict[str, list[Any]] | None = setting(
        None,
        as_ranges,
        "a quantity of that model, as in body.arm.mass=0.5:3, or an attribute of that environment",
    )
    control_step: float | None = setting(
        None, _positive, "the seconds for which that model holds a control (about 0.05)"
    )
    periodic: list[str] | None = setting(
        None, _joints, "that model's hinges whose motion repeats after a turn, with commas; or none"
    )
    start: list[float] | None = setting(
        None, _state, "its start state, as in [0.5, 0]: positions, velocities and activations"
    )
    tactic: str = setting("auto", one_of(*UTILITIES), f"how to choose: {', '.join(UTILITIES)}")
    seed: int = setting(
        0, count(0, 2**62), "decides the controls, the initial tasks and random picks"
    )
    evaluation: bool | str = setting(
        True, _evaluation, "score the test tasks after every round: true, false or final"
    )
    draw_plots: bool = setting(True, as_flag, "draw the pictures into the output folder")

    budget: int = setting(8, count(0), "stop after acquiring this many tasks", "task_budget")
    stop_error: float | None = setting(None, _positive, "stop once the test nRMSE is this low")
    stop_variance: float | None = setting(
        None, _positive, "stop once the candidates' `var` scores are this low"
    )
    stop_reduce: str = setting(
        "max", one_of("max", "mean", "sum"), "of those scores: max, mean or sum"
    )

    episode_length: int | None = setting(None, count(1, 100_000), "steps in each trajectory (30)")
    controls: str | list[list[float]] = setting(
        "random", as_controls, "random, alternating, or a file or list with a row for each step"
    )
    control_signals: str = setting(
        "fixed", one_of("fixed", "random"), "fixed: the same for all tasks; random: new for each"
    )
    record: list[int] | None = setting(
        None, _columns, "learn from recordings of only these state columns, from 0, as in [0, 1]"
    )
    record_noise: float | None = setting(
        None, _share, "their noise, as a share of each one's standard deviation (0)"
    )
    n_train_envs: int = setting(2, count(1, 10_000), "how many random initial tasks")
    train_envs_rdn: bool = setting(
        True, as_flag, "draw the initial tasks at random; false takes train_envs"
    )
    train_envs: list[list[float]] | None = setting(
        None, _rows, "the initial tasks, as in [[1.0, 0.5], [0.5, 1.0]]"
    )
    conf_space_dim: int | None = setting(
        None, count(), "vary only this many parameters; the rest stay mid-range"
    )
    eval_lower_bound_dim_1: float | None = setting(
        None, as_number, "the first parameter's low, for choices and tests"
    )
    eval_upper_bound_dim_1: float | None = setting(None, as_number, "its high")
    eval_lower_bound_dim_2: float | None = setting(None, as_number, "the second parameter's low")
    eval_upper_bound_dim_2: float | None = setting(None, as_number, "its high")
    evaluation_task_grid_size: int = setting(7, count(1, 100), "test tasks per side")

    model_name: str = setting(
        "MetaGP",
        one_of(*MODELS),
        "MetaGP: tied embeddings; MLGP: free ones; MLSVGP: free and variational",
    )
    prior: str = setting("config", one_of(*PRIORS), "of the embeddings: config or standard")
    inference: str = setting("auto", one_of(*INFERENCES), ", ".join(INFERENCES))
    shared_kernel: bool = setting(False, as_flag, "one kernel for all outputs")
    latent_dim: int | None = setting(None, count(1, 256), "the embeddings' size", "dim_h")
    inducing_points: int | None = setting(
        None,
        count(1, 8192),
        "with inference auto, exact until the data outgrows them",
        "n_inducing",
    )
    train_steps: int | None = setting(
        None, count(), "Adam steps, or the most L-BFGS evaluations", "model_train_steps"
    )
    adapt_steps: int | None = setting(
        None, count(), "steps to infer a test task's embedding", "model_infer_steps"
    )

    horizon: int | None = setting(
        None, count(), "predicted steps that a tactic scores", "pred_traj_length"
    )
    propagation: str | None = setting(
        None, one_of(*PROPAGATIONS), "of those steps: mean or moments"
    )
    metric: str | None = setting(None, one_of(*METRICS), f"of gsls and gscs: {', '.join(METRICS)}")
    p: float | None = setting(None, _positive, "the norm of emc and emoc, or Minkowski's exponent")

    candidate_grid_size: int | None = setting(
        None, count(2, 3000), "candidates per side (17; 40 on the latent grid)"
    )
    latent_space_filtering: str = setting(
        "off", _filtering, "the latent grid: off, opt (optimised slack) or fixed"
    )
    alpha: float = setting(0.5, _share, "the share of the latent grid that must be feasible")
    bo_init_trials: int = setting(10, count(1, 1000), "spread-out trials of the slack")
    bo_trials: int = setting(20, count(0, 1000), "further trials, by Bayesian optimisation")
    slack_min_const_dim_1: float = setting(
        -3.0, _downward, "fixed slack below the first latent dimension"
    )
    slack_max_const_dim_1: float = setting(3.0, _upward, "and above it")
    slack_min_const_dim_2: float = setting(-3.0, _downward, "below the second and any further ones")
    slack_max_const_dim_2: float = setting(3.0, _upward, "and above them")


FIELDS = {entry.name: entry for entry in fields(Settings)}
SPELLINGS = {
    alias: name for name, entry in FIELDS.items() for alias in (name, *entry.metadata["aliases"])
}


def own_name(spelling: Any) -> str | None:
    return SPELLINGS.get(str(spelling).lower().replace("-", "_"))


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings in any spelling, under their own names. Errors use the spelling given."""
    values: dict[str, Any] = {}
    for spelling, value in given.items():
        if (name := own_name(spelling)) is None:
            raise InputError(f"{spelling!r} is not a setting{did_you_mean(spelling, SPELLINGS)}")
        if value is not None:
            value = FIELDS[name].metadata["check"](spelling, value)
            if values.setdefault(name, value) != value:
                raise InputError(f"{name} is given twice, as {values[name]!r} and as {value!r}")
    return values
