"""Bayesian optimisation of SECS's slack."""

import math
import warnings
from collections.abc import Callable

import numpy as np
import torch
from scipy.stats import qmc

from pata.models import numerics
from pata.support import Array

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # from BoTorch's use of torch.jit
    from botorch.models import SingleTaskGP
    from botorch.optim.fit import fit_gpytorch_mll_scipy
    from gpytorch.mlls import ExactMarginalLogLikelihood

_PROPOSALS = 256
_BEND = 4.0  # Feasible slacks are mostly small, so the search is finer there.


def widest_slack(
    share_of: Callable[[Array], float],
    *,
    sides: int,
    largest: float,
    least_share: float,
    trials: tuple[int, int],
    generator: np.random.Generator,
) -> tuple[Array, float]:
    """The trial of largest total whose share is above `least_share`, or else of best share.

    The total is known, so only the share is modelled. Expected improvement is then the gain in
    total times the probability of being feasible.
    """

    def slacks(unit: Array) -> Array:
        return largest * np.expm1(_BEND * unit) / math.expm1(_BEND)

    sobol = qmc.Sobol(sides, rng=generator)
    initial, further = trials
    tried = sobol.random_base2(math.ceil(math.log2(initial)))[:initial]
    tried[0] = 0.1  # Almost no slack is the safest guess.
    shares = np.array([share_of(slack) for slack in slacks(tried)])
    model = None
    for trial in range(further):
        if model is None or trial % 10 == 0:
            model = _fit(tried, shares)
        else:
            targets = model.outcome_transform(torch.from_numpy(shares[:, None]))[0]
            model.set_train_data(torch.from_numpy(tried), targets[:, 0], strict=False)
        best = _best(slacks(tried), shares, least_share)
        nearby = tried[best] + 0.1 * generator.standard_normal((_PROPOSALS // 2, sides))
        proposals = np.concatenate([nearby.clip(0, 1), generator.random((_PROPOSALS // 2, sides))])
        with torch.no_grad(), torch.device("cpu"):
            posterior = model.posterior(torch.from_numpy(proposals))
            margin = (posterior.mean - least_share) / posterior.variance.sqrt()
            worth = torch.special.log_ndtr(margin)[:, 0].numpy()
        if shares[best] > least_share:
            gains = slacks(proposals).sum(axis=1) - slacks(tried[best]).sum()
            worth = worth + np.log(np.maximum(gains, 1e-300))
        tried = np.vstack([tried, proposals[worth.argmax()]])
        shares = np.append(shares, share_of(slacks(tried[-1])))
    best = _best(slacks(tried), shares, least_share)
    return slacks(tried[best]), float(shares[best])


def _best(slacks: Array, shares: Array, least_share: float) -> int:
    feasible = shares > least_share
    return int(np.argmax(np.where(feasible, slacks.sum(axis=1), -1) if feasible.any() else shares))


def _fit(tried: Array, shares: Array) -> SingleTaskGP:
    with warnings.catch_warnings(), numerics(), torch.device("cpu"):
        # Equal shares, or stopping early, only make this surrogate a poorer guide.
        warnings.simplefilter("ignore")
        model = SingleTaskGP(torch.from_numpy(tried), torch.from_numpy(shares[:, None]))
        likelihood = ExactMarginalLogLikelihood(model.likelihood, model)
        fit_gpytorch_mll_scipy(likelihood, options={"maxiter": 12})
    return model.eval()
