"""What a run gives if it gives no curve: one number, or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata.support import Array, InputError, as_array, column_names, entry_names, is_number
from pata.tasks._kind import Data, Layout, Names, Probe
from pata.tasks._samples import Samples, SamplesKind


class Outcome(Samples):
    """Samples without inputs. `y` has a row for each repeat of the measurement."""

    _has_inputs = False

    @property
    def results(self) -> Array:
        return self.y

    def _kind(self) -> SamplesKind:
        return OutcomeKind(self)


def as_outcome(name: str, value: Any) -> Outcome | None:
    """From a number, or from several as a list, a dict or a row of a frame. Else None."""
    names = tuple(map(str, value)) if isinstance(value, Mapping) else entry_names(value)
    parts = list(value.values()) if isinstance(value, Mapping) else value
    for output, part in value.items() if isinstance(value, Mapping) else ():
        if isinstance(part, str):
            raise InputError(
                f"{name}[{output!r}] is the text {part!r}; give a number. Only a table's cells "
                "may hold limits"
            )
    is_array = hasattr(parts, "ndim") and parts.ndim <= 1 and not column_names(parts)
    is_list = isinstance(parts, list | tuple) and any(
        is_number(part) or getattr(part, "ndim", None) == 0 for part in parts
    )
    if not (is_number(parts) or is_array or is_list):
        return None
    y = as_array(name, parts, gaps=True)
    if y.ndim > 1 or y.size == 0:
        raise InputError(f"{name} has shape {y.shape}; a plain result is one number, or a few")
    outcome = Outcome(np.empty((1, 0)), y.reshape(1, -1))
    outcome._names = None, names
    return outcome


@dataclass(frozen=True)
class OutcomeKind(SamplesKind):
    stored = ("results", "sd", "_limits")
    baselines = ("average", "extra_trees")
    joins_by_config = False  # A later sheet's replicate is a later run.
    rows_are_runs = True
    description = "a plain result of size {0.outputs}"
    probe_form = "left out"

    @property
    def layout(self) -> Layout:
        return Layout(OutcomeKind, 0, self.data.y.shape[1], (), self.data._names)

    def positions(self) -> Array:
        return np.zeros(len(self.data))

    def split_few(self) -> None:
        return None

    @staticmethod
    def typical_probe(probes: Sequence[Probe]) -> Probe:
        return Probe(None, np.empty((1, 0)))

    @staticmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int], names: Names) -> Data:
        return SamplesKind.restore(
            {"x": arrays["results"][:, :0], "y": arrays["results"], **arrays}, angles, names
        )
