"""The settings of a run, declared once: the flags and results.json follow from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np

from pata._checks import as_count, as_option, did_you_mean
from pata._errors import InputError
from pata.acquisition._tactic import NAMES
from pata.envs import names as env_names

Check = Callable[[str, Any], Any]


def as_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {value!r}; it must be true or false")
    return bool(value)


def setting(default: Any, check: Check, text: str) -> Any:
    return field(default=default, metadata={"check": check, "help": text})


def one_of(options: Any) -> Check:
    return partial(as_option, options=options)


def count(least: int, most: float = np.inf) -> Check:
    return partial(as_count, least=least, most=most)


@dataclass(frozen=True)
class Settings:
    env: str = setting("cartpole", one_of(env_names()), f"the system: {', '.join(env_names())}")
    tactic: str = setting("auto", one_of(NAMES), f"how to choose: {', '.join(NAMES)}")
    budget: int = setting(8, count(0), "tasks to acquire, after the initial ones")
    seed: int = setting(0, count(0), "decides the controls, the initial tasks and random picks")
    evaluation: bool = setting(True, as_flag, "score the test tasks after every round")
    draw_plots: bool = setting(True, as_flag, "draw the pictures into the output folder")

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = entry.metadata["check"](entry.name, getattr(self, entry.name))
            object.__setattr__(self, entry.name, value)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Settings":
        names = [entry.name for entry in fields(cls)]
        for name in given:
            if name not in names:
                raise InputError(f"{name!r} is not a setting{did_you_mean(name, names)}")
        return cls(**given)
