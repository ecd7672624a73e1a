import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pata.models.core._logarithms import Logarithms
from pata.support import (
    InputError,
    SettingWarning,
    as_array,
    as_count,
    as_flag,
    as_number,
    as_option,
    entry_names,
    require,
    warn,
)

PRIORS = ("config", "standard")
INFERENCES = ("auto", "exact", "collapsed", "variational")
_EXACT_UP_TO = 4000  # points; about where a sparse fit of like accuracy becomes the quicker


def _not_negative(name: str, value: Any) -> tuple[float, ...]:
    if len(entry_names(value) or ()) > 1:
        raise InputError(f"{name} cannot go by name; give a list, in the order of the readings")
    values = as_array(name, value)
    require(name, values, values >= 0, "it cannot be negative")
    return tuple(values.ravel().tolist())


def _delay(name: str, value: Any) -> float | tuple[float, ...]:
    if len(entry_names(value) or ()) > 1:
        raise InputError(f"{name} cannot go by name; give a list, in the order of the controls")
    if not (values := _not_negative(name, value)):
        raise InputError(f"{name} is empty; give one number, or one for each control")
    return values if len(values) > 1 else values[0]


Bound = tuple[int | str, float | None, float | None]


def _bounds(name: str, value: Any) -> tuple[Bound, ...] | None:
    """From a user's dict, or from the rows that this returns."""
    if not isinstance(value, Mapping | tuple | list):
        raise InputError(f"{name} is {value!r}; it must be a dict such as {{'yield': (0, 100)}}")
    found = []
    for key, ends in value.items() if isinstance(value, Mapping) else map(_as_pair, value):
        where = f"{name}[{key!r}]"
        if isinstance(ends, str | Mapping) or not isinstance(ends, Collection) or len(ends) != 2:
            raise InputError(f"{where} is {ends!r}; it must be a pair (low, high)")
        low, high = (
            None if end is None or end == side * math.inf else as_number(where, end)
            for side, end in zip((-1, 1), ends, strict=True)
        )
        if low is not None and high is not None and low >= high:
            raise InputError(f"{where} is {ends!r}; its low end must be below its high end")
        found.append((key if isinstance(key, str) else as_count(where, key, least=0), low, high))
    return tuple(found) or None


def _as_pair(row: Any) -> tuple[Any, Any]:
    if not isinstance(row, tuple | list) or len(row) != 3:
        raise InputError("output_bounds must be a dict of outputs, such as {0: (0, 100)}")
    return row[0], row[1:]


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "latent_dim": partial(as_count, most=256),
    "prior": partial(as_option, options=PRIORS),
    "inference": partial(as_option, options=INFERENCES),
    "inducing_points": partial(as_count, most=8192),
    "shared_kernel": as_flag,
    "train_steps": as_count,
    "adapt_steps": as_count,
    "batch_size": as_count,
    "learning_rate": partial(as_number, above=0, most=1),
    "seed": partial(as_count, least=0, most=2**63 - 1),
    "hidden_states": partial(as_count, least=0, most=40),
    "delay": _delay,
    "noise": lambda name, value: _not_negative(name, value),
    "output_bounds": _bounds,
    "log_inputs": lambda _, columns: tuple(columns),
    "log_outputs": lambda _, columns: tuple(columns),
}
_REQUIRED = ("prior", "inference", "shared_kernel", "seed")


@dataclass(frozen=True)
class ModelSettings:
    """The arguments of `MetaGP`, checked. None leaves the choice to the fit."""

    latent_dim: int | None = None
    prior: str = "config"
    inference: str = "auto"
    inducing_points: int | None = None
    shared_kernel: bool = False
    train_steps: int | None = None
    adapt_steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    seed: int = 0
    output_bounds: tuple[Bound, ...] | None = None
    # For recordings.
    hidden_states: int | None = None
    delay: float | tuple[float, ...] | None = None
    noise: tuple[float, ...] | None = None
    # Columns of `Samples` that are modelled as logarithms. `Table.study` sets them.
    log_inputs: tuple[int, ...] = ()
    log_outputs: tuple[int, ...] = ()
    # A study sets it, for a tactic that works on embeddings.
    wants_latent_gp: bool = field(default=False, compare=False)
    device: str = field(default="cpu", compare=False)  # It does not change what is fitted.

    def __post_init__(self) -> None:
        for name, check in _CHECKS.items():
            value = getattr(self, name)
            if value is not None or name in _REQUIRED:
                object.__setattr__(self, name, check(name, value))
        for name in ("batch_size", "learning_rate"):
            if getattr(self, name) is not None and self.inference != "variational":
                raise InputError(f"{name} has no effect unless inference='variational'")
        if self.inducing_points is not None and self.inference == "exact":
            raise InputError("inducing_points has no effect with inference='exact'")

    @property
    def delays(self) -> tuple[float, ...]:
        """Empty if they are to be found."""
        return (self.delay,) if isinstance(self.delay, float) else tuple(self.delay or ())

    @property
    def logarithms(self) -> Logarithms:
        return Logarithms(self.log_inputs, self.log_outputs)

    @property
    def shapes_latent_gp(self) -> bool:
        """Whether any setting asks for a particular latent GP, which is then the whole model."""
        sizes = (
            self.latent_dim or self.inducing_points or self.shared_kernel or self.wants_latent_gp
        )
        return bool(sizes) or self.prior != "config" or self.inference not in ("auto", "exact")

    def warn_of_idle(self, used: Collection[str], model: str) -> None:
        for name in ("train_steps", "adapt_steps", "device", "inference"):
            if name not in used and getattr(self, name) != getattr(ModelSettings, name):
                warn(f"{name} has no effect on a model of {model}", SettingWarning)

    def require_no_latent_gp(self, data: str) -> None:
        if self.shapes_latent_gp:
            raise InputError(
                f"{data} are not modelled by a GP over embeddings, so latent_dim, prior, "
                "inference, inducing_points and shared_kernel must keep their defaults"
            )

    def inference_for(self, points: int) -> str:
        if self.inference != "auto":
            return self.inference
        outgrown = points > min(self.inducing_points or _EXACT_UP_TO, _EXACT_UP_TO)
        return "collapsed" if outgrown else "exact"
