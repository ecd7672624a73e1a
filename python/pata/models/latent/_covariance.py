"""The kernel of the family: its terms, and the priors of its hyper-parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pata.gp import Kernels
from pata.models.core._blocks import ParameterBlock, Values
from pata.models.latent._embedding import Embedding
from pata.models.latent._gains import LIMIT, Gains
from pata.support import Array, Mask

# Task numbers differ by at least one, so at this inverse lengthscale tasks share nothing.
_TASK_SEPARATION = 64.0
# In standardised units. The noise floor and the variance ceiling keep K's condition in range.
_LENGTHSCALES = np.log([0.02, 1e4])
_VARIANCES = np.log([1e-7, 1e3])
_NOISES = np.log([1e-6, 4.0])
# Without tight bounds, the likelihood trades the wildest tasks for needless precision on calm ones.
_INPUT_GAIN, _OUTPUT_GAIN = 0.6, 1.0


class TermPrior(NamedTuple):
    """The prior medians of a term. Lengthscales grow with the root of the dimensions they span."""

    variance: float
    x_length: float
    h_length: float | None = None  # None: the term ignores the embedding
    is_per_task: bool = False


class KernelPrior(NamedTuple):
    """The terms of a kernel, with the priors of their lengthscales and of the noise variance."""

    terms: tuple[TermPrior, ...]
    length_spread: float  # of the log
    noise: float


# A smooth term and a small rough one: a single lengthscale would be set by the wildest tasks.
DYNAMICS = KernelPrior(
    (TermPrior(4.0, 3.0, 2.0), TermPrior(0.01, 0.9, 0.6)), length_spread=1.5, noise=1e-3
)
# How tasks differ with h, the curve that they share, and what each has for itself.
CURVES = KernelPrior(
    (TermPrior(0.3, 1.5, 1.5), TermPrior(0.5, 1.5), TermPrior(0.03, 1.5, is_per_task=True)),
    length_spread=1.0,
    noise=1e-2,
)
# The thesis's kernel.
SINGLE = KernelPrior((TermPrior(1.0, 1.5, 1.5),), length_spread=1.5, noise=1e-2)


@dataclass(frozen=True)
class Covariance:
    """A sum of squared-exponential terms over the GP's input: [x, h] and perhaps a task number."""

    prior: KernelPrior
    inputs: int
    outputs: int
    embedding: Embedding
    is_shared: bool = False  # whether all outputs have the same kernel; the noise is their own
    uses_free: bool = True  # whether the embedding's untied coordinates count
    has_gains: bool = False  # see `_gains.py`

    @property
    def has_deviation(self) -> bool:
        """Whether each task has a term of its own, which no other task shares."""
        return self.prior.terms[-1].is_per_task

    def blocks(self) -> dict[str, ParameterBlock]:
        tied, size = self.embedding.tied, self.embedding.size
        copies = 1 if self.is_shared else self.outputs
        lengths = np.ones((copies, len(self.prior.terms), self.inputs + size))
        for index, term in enumerate(self.prior.terms):
            lengths[:, index, : self.inputs] = term.x_length * np.sqrt(self.inputs)
            lengths[:, index, self.inputs :] = (term.h_length or 1) * np.sqrt(tied or size)
        if tied:  # What the configuration doesn't tell is expected to matter less.
            lengths[:, :, self.inputs + tied :] *= 2.5
        variances = np.tile([term.variance for term in self.prior.terms], (copies, 1))
        gains = {
            "input_gains": ParameterBlock(
                np.zeros((size, self.inputs)), 0.5, -_INPUT_GAIN, _INPUT_GAIN, 0.15
            ),
            "output_gains": ParameterBlock(
                np.zeros((size, self.outputs)), 0.5, -_OUTPUT_GAIN, _OUTPUT_GAIN, 0.15
            ),
        }
        if tied > 2:
            gains["log_relevances"] = ParameterBlock(np.zeros(tied), 2.0, -7.0, 0.0)
        return (gains if self.has_gains else {}) | {
            "log_lengthscales": ParameterBlock(
                np.log(lengths), self.prior.length_spread, *_LENGTHSCALES
            ),
            "log_variances": ParameterBlock(np.log(variances), 1.5, *_VARIANCES),
            "log_noise": ParameterBlock(
                np.full(self.outputs, np.log(self.prior.noise)),
                3.0,
                _NOISES[0],
                _NOISES[1],
                step=2.0,
            ),
        }

    def kernels(self, values: Values) -> Kernels:
        shape, size = (self.outputs, len(self.prior.terms)), self.dependence.shape[1]
        inverse = np.empty((*shape, size + self.has_deviation))
        inverse[:, :, :size] = np.exp(-values["log_lengthscales"]) * self.dependence
        inverse[:, :, self.inputs : size] *= self.relevances(values)
        inverse[:, :, size:] = self.separation
        variances = np.broadcast_to(np.exp(values["log_variances"]), shape).copy()
        return Kernels(variances, inverse, np.exp(values["log_noise"]))

    def gains(self, values: Values) -> Gains:
        if not self.has_gains:
            return Gains(np.empty((0, self.inputs)), np.empty((0, self.outputs)))
        weights = self.relevances(values)[:, None]
        return Gains(weights * values["input_gains"], weights * values["output_gains"])

    def relevances(self, values: Values) -> Array:
        """One factor on all that a coordinate of h does, so an idle one is dropped as a whole."""
        relevances = np.full(self.embedding.size, float(self.uses_free))
        relevances[: self.embedding.tied] = np.exp(values.get("log_relevances", 0.0))
        return relevances

    def can_stretch(self, values: Values, factors: Array) -> Mask:
        """Per coordinate, whether `stretched` is exact: the gains' limit does not stretch too."""
        reach = np.abs(values["residuals"]).max(axis=0) * np.maximum(factors, 1)
        return reach <= (LIMIT if self.has_gains else np.inf)

    def stretched(self, values: Values, factors: Array) -> Values:
        """The GP with each untied coordinate of the embeddings multiplied by its factor."""
        lengths = values["log_lengthscales"].copy()
        lengths[:, :, self.inputs :] += np.log(factors)
        gains = {name: values[name] / factors[:, None] for name in values if name.endswith("gains")}
        return (
            values
            | gains
            | {"log_lengthscales": lengths, "residuals": values["residuals"] * factors}
        )

    @cached_property
    def dependence(self) -> Array:
        """(terms, inputs + Q): one where a term depends on a coordinate."""
        sees = np.ones((len(self.prior.terms), self.inputs + self.embedding.size))
        sees[[term.h_length is None for term in self.prior.terms], self.inputs :] = 0
        return sees

    @cached_property
    def separation(self) -> Array:
        """Each term's inverse lengthscale in the task's number, if any: (terms, 0 or 1)."""
        apart = [[_TASK_SEPARATION * term.is_per_task] for term in self.prior.terms]
        return np.array(apart)[:, : int(self.has_deviation)]

    def contexts(self, embeddings: Array, task_numbers: Array) -> Array:
        """The inputs that stay the same throughout a task, one row per task."""
        if not self.has_deviation:
            return embeddings
        return np.column_stack([embeddings, np.broadcast_to(task_numbers, len(embeddings))])


def join(x: Array, contexts: Array) -> Array:
    """Every row of x under every context, context by context."""
    joined = np.empty((len(contexts), len(x), x.shape[1] + contexts.shape[1]))
    joined[:, :, : x.shape[1]] = x
    joined[:, :, x.shape[1] :] = contexts[:, None]
    return joined.reshape(-1, joined.shape[2])
