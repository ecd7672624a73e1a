"""Fills in the settings that were not given, and warns of those that would have no effect."""

from collections.abc import Mapping
from typing import Any

from pata.acquisition import UTILITIES, takes
from pata.envs import is_gymnasium_id
from pata.experiments._settings import Settings, checked
from pata.support import InputError, SettingWarning, warn

_MODELS: dict[str, dict[str, Any]] = {
    "MetaGP": {},
    "MLGP": {"prior": "standard"},
    "MLSVGP": {"prior": "standard", "inference": "variational", "shared_kernel": True},
}
_THESIS_TRAIN_STEPS = {"cart-double-pole": 9000, "cart-triple-pole": 12000}
_CARTS = ("cartpole", "cart-double-pole", "cart-triple-pole", "cartpole-noisy")
_TACTIC_OPTIONS = ("horizon", "propagation", "metric", "p")
_FIXED_SLACK = [f"slack_{side}_const_dim_{dim}" for dim in (1, 2) for side in ("min", "max")]


def resolve(given: Mapping[str, Any], *, quiet: bool = False) -> Settings:
    values = checked(given)
    implied = _thesis(values) if values.get("preset") == "thesis" else {}
    implied |= _MODELS[(implied | values).get("model_name", "MetaGP")]
    if "mjcf" in values or values.get("env") == "mjcf":
        implied["env"] = "mjcf"
        if values.get("env", "mjcf") != "mjcf":
            raise InputError("mjcf and env both name a system; give one of them")
        if "mjcf" not in values or "vary" not in values:
            raise InputError("your own model needs both mjcf and vary, as in body.arm.mass=0.5:3")
    elif is_gymnasium_id(values.get("env")):
        if "vary" not in values:
            raise InputError("a Gymnasium environment needs vary, as in g=2:12 for Pendulum-v1")
    elif "vary" in values:
        raise InputError("vary needs mjcf or a Gymnasium id as env, whose quantities it names")
    if "train_envs" in values:
        implied["train_envs_rdn"] = False
    elif values.get("train_envs_rdn") is False:
        if (implied | values).get("env", "cartpole") not in _CARTS:
            raise InputError(
                "train_envs_rdn false needs train_envs here: its default is the carts'"
            )
        implied["train_envs"] = [[1.0, 0.5], [0.5, 1.0]]
    settings = Settings(**(implied | values))
    if settings.stop_error is not None and settings.evaluation is not True:
        raise InputError("stop_error needs the test error of every round; set evaluation true")
    for name, reason in idle_settings(settings).items():
        if name in values and not quiet:
            warn(f"{name} has no effect {reason}", SettingWarning)
    return settings


def idle_settings(settings: Settings) -> dict[str, str]:
    idle = {
        name: f"on the tactic {settings.tactic}"
        for name in _TACTIC_OPTIONS
        if not takes(settings.tactic, name)
    }
    if takes(settings.tactic, "metric") and settings.metric != "minkowski":
        idle["p"] = "unless the metric is minkowski"
    if settings.latent_space_filtering != "opt":
        names = ("alpha", "bo_init_trials", "bo_trials")
        idle |= dict.fromkeys(names, "without --latent_space_filtering opt")
    if settings.latent_space_filtering != "fixed":
        idle |= dict.fromkeys(_FIXED_SLACK, "without --latent_space_filtering fixed")
    if UTILITIES[settings.tactic].is_design:
        sources = ("latent_space_filtering", "candidate_grid_size")
        idle |= dict.fromkeys(sources, f"on the design {settings.tactic}")
    if settings.mjcf is None:
        idle |= dict.fromkeys(("control_step", "periodic", "start"), "without mjcf")
    if settings.controls != "random":
        idle["control_signals"] = "unless the controls are random"
    if not isinstance(settings.controls, str):
        idle["episode_length"] = "on a given array of controls"
    if settings.inference == "exact":
        idle["inducing_points"] = "on exact inference"
    if not settings.evaluation:
        idle |= dict.fromkeys(("evaluation_task_grid_size", "adapt_steps"), "without evaluation")
    if settings.stop_variance is None:
        idle["stop_reduce"] = "without stop_variance"
    if settings.train_envs_rdn:
        idle["train_envs"] = "while train_envs_rdn is true"
    else:
        idle["n_train_envs"] = "when the initial tasks are given by train_envs"
    return idle


def _thesis(values: Mapping[str, Any]) -> dict[str, Any]:
    """Its tables 7.3, 7.7 and 7.11, and then A.1."""
    tactic = values.get("tactic", "gmm")
    return {
        "model_name": "MLSVGP",
        "tactic": tactic,
        "seed": 4,
        "latent_dim": 2,
        "inducing_points": 350,
        "train_steps": _THESIS_TRAIN_STEPS.get(values.get("env", ""), 7000),
        "adapt_steps": 200,
        "horizon": 5,
        "propagation": "moments",
        "latent_space_filtering": "opt",
        "candidate_grid_size": 25 if tactic == "mi" else 40,
    }
