# Every CPU level has this interface. The headers in cpp/ give the shapes.
from collections.abc import Sequence
from typing import Any, TypeAlias, overload

from pata.support import Array

_Pair: TypeAlias = tuple[Array, Array]

class Kernels:
    @overload
    def __init__(self, variances: Array, inverse_lengthscales: Array, noise: Array, /) -> None: ...
    @overload
    def __init__(
        self,
        variances: Array,
        inverse_lengthscales: Array,
        noise: Array,
        shapes: Sequence[str],
        products: Sequence[set[int]],
        noise_input: int | None,
        /,
    ) -> None: ...

class Gains:
    def __init__(self, of_inputs: Array, of_outputs: Array, limit: float, /) -> None: ...

class Dynamics:
    def __init__(
        self,
        angles: Sequence[int],
        feature_offset: Array,
        feature_scale: Array,
        change_offset: Array,
        change_scale: Array,
        gains: Gains = ...,
        unit_vectors: Sequence[tuple[int, int]] = ...,
    ) -> None: ...

class MeanDynamics:
    def __init__(
        self, dynamics: Dynamics, bumps: Sequence[tuple[int, Array, Array, Array]], /
    ) -> None: ...
    def simulate(self, starts: Array, controls: Array, steps: int, /) -> Array: ...

class Log:
    def __init__(
        self, steps: Array, readings: Array, controls: Array, periods: Array, /
    ) -> None: ...

class Filtered:
    @property
    def cost(self) -> float: ...
    @property
    def rate(self) -> float: ...
    @property
    def information(self) -> Array: ...
    @property
    def score(self) -> Array: ...
    @property
    def mean(self) -> Array: ...
    @property
    def variance(self) -> Array: ...
    @property
    def states(self) -> Array: ...
    @property
    def slopes(self) -> Array: ...
    @property
    def balance(self) -> Array: ...
    @property
    def last(self) -> tuple[Array, Array, Array]: ...

class Forest:
    def __init__(self, inputs: Any, values: Any) -> None: ...
    @staticmethod
    def grow(x: Array, y: Array, trees: int, leaf_rows: int) -> Forest: ...
    def predict(self, x: Array) -> Array: ...
    def nodes(self) -> tuple[Any, Any]: ...

class Equations:
    def __init__(
        self,
        readings: int,
        controls: int,
        curves: Sequence[int],
        ridges: Array,
        offsets: Array,
        terms: Sequence[Sequence[int]],
        /,
    ) -> None: ...
    def filter(
        self,
        weights: Array,
        log: Log,
        reading_noise: Array,
        state_noise: Array,
        mean: Array,
        covariance: Array,
        sensitivity: Array,
        detail: int,
        /,
    ) -> Filtered: ...
    def integrate(
        self,
        weights: Array,
        starts: Array,
        controls: Array,
        durations: Sequence[float],
        sources: Sequence[int],
        ends: Sequence[int],
        /,
    ) -> Array: ...

class StateSpace:
    def __init__(
        self,
        readings: int,
        controls: int,
        order: int,
        units: int,
        entries: Sequence[tuple[int, int, float]],
        /,
    ) -> None: ...
    def filter(
        self,
        weights: Array,
        log: Log,
        reading_noise: Array,
        state_noise: Array,
        mean: Array,
        covariance: Array,
        sensitivity: Array,
        detail: int,
        /,
    ) -> Filtered: ...
    def integrate(
        self,
        weights: Array,
        starts: Array,
        controls: Array,
        durations: Sequence[float],
        sources: Sequence[int],
        ends: Sequence[int],
        /,
    ) -> Array: ...

class Posterior:
    @staticmethod
    def exact(kernels: Kernels, x: Array, y: Array, noises: Array | None = None) -> Posterior: ...
    @staticmethod
    def sparse(
        kernels: Kernels, basis: Array, jitter: Array, means: Array, precisions: Array, /
    ) -> Posterior: ...
    @property
    def inputs(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def is_sparse(self) -> bool: ...
    @property
    def basis(self) -> Array: ...
    @property
    def noises(self) -> Array: ...
    def subset(self, rows: Sequence[int], /) -> Posterior: ...
    def enclose_mean(self, x: Array, /) -> _Pair: ...
    def weights(self) -> Array: ...
    def condition(self, x: Array, y: Array, /) -> Posterior: ...
    def withdraw(self, x: Array, y: Array, /) -> Posterior: ...
    def predict(self, x: Array, /) -> _Pair: ...
    def mean(self, x: Array, /) -> Array: ...
    def linearise(self, x: Array, /) -> _Pair: ...
    def precision_block(self, first: int, count: int, /) -> Array: ...
    def cross_covariance(self, reference: Array, x: Array, /) -> Array: ...
    def covariance(self, x: Array, /) -> Array: ...
    def moment_match(self, means: Array, covs: Array, /) -> tuple[Array, Array, Array]: ...
    def predict_uncertain(self, means: Array, covariance: Array, gains: Gains = ...) -> _Pair: ...
    def mean_rollout(
        self, dynamics: Dynamics, start: Array, controls: Array, contexts: Array, /
    ) -> Array: ...
    def moment_rollout(
        self,
        dynamics: Dynamics,
        start: Array,
        controls: Array,
        contexts: Array,
        covariance: Array,
        /,
    ) -> tuple[Array, _Pair, _Pair]: ...
    def emc(self, x: Array, power: float, labels: _Pair | None, /) -> Array: ...
    def emoc(self, x: Array, reference: Array, power: float, labels: _Pair | None, /) -> Array: ...
    def variance_reduction(
        self, x: Array, reference: Array, group: int, weights: Array | None = None
    ) -> Array: ...
    def mutual_information(self, x: Array, rank: int, /) -> Array: ...

def abs_moment(mean: Array, variance: Array, power: Array, /) -> Array: ...
def marginal_likelihood(
    kernels: Kernels, x: Array, y: Array, /
) -> tuple[float, Array, Array, Array, Array, Array]: ...
def evidence_terms(kernels: Kernels, x: Array, y: Array, /) -> _Pair: ...
def expected_improvement(mean: Array, variance: Array, /) -> Array: ...
def set_num_threads(count: int, /) -> None: ...
def num_threads() -> int: ...
