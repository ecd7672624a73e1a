"""Space-filling designs, which look at neither the data nor the model."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.stats import qmc

from pata._checks import Array
from pata.acquisition._candidates import Domain, is_new
from pata.acquisition._tactic import Tactic

_DEFAULT_HYPERCUBE = 8
_TRIES = 256


def design_point(tactic: Tactic, domain: Domain, seed: int, index: int, taken: Array) -> Array:
    """The row that the design wants for the ask numbered `index`.

    A point that is infeasible or taken is replaced by a uniform draw, so that the rest of the
    design stays as it is. If those fail too, the caller takes the nearest candidate.
    """
    table = domain.schema.from_cube(
        np.array(list(_tries(tactic, len(domain.schema.parameters), seed, index)))
    )
    usable = (
        row for row in np.flatnonzero(is_new(table, taken)) if domain.allowed(table[[row]])[0]
    )
    point: Array = table[0 if domain.pool is not None else next(usable, 0)]
    return point


def _tries(tactic: Tactic, size: int, seed: int, index: int) -> Iterator[Array]:
    if tactic.name == "sobol":
        sobol = qmc.Sobol(size, rng=np.random.default_rng([seed, 1]))
        yield sobol.random_base2(math.ceil(math.log2(index + 1)))[index]
    elif tactic.name == "lhs":
        points = tactic.size or _DEFAULT_HYPERCUBE
        block, row = divmod(index, points)
        hypercube = qmc.LatinHypercube(size, rng=np.random.default_rng([seed, 2, block]))
        yield hypercube.random(points)[row]
    yield from np.random.default_rng([seed, 3, index]).random((_TRIES, size))
