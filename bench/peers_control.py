"""pytorch-mppi on a GPyTorch model of the same steps, with as many samples as pata's planner."""

from collections.abc import Callable
from typing import Any

import gpytorch
import numpy as np
import torch
from pytorch_mppi import MPPI

import pata
from pata.control._planner import ROUNDS, SAMPLES
from pata.tasks import step_inputs
from rigs import Array, Config


class Steps(gpytorch.models.ExactGP):  # type: ignore[misc]
    def __init__(self, x: torch.Tensor, y: torch.Tensor) -> None:
        batch = torch.Size([len(y)])
        super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood(batch_shape=batch))
        inner = gpytorch.kernels.RBFKernel(ard_num_dims=x.shape[-1], batch_shape=batch)
        self.kernel = gpytorch.kernels.ScaleKernel(inner, batch_shape=batch)

    def forward(self, x: torch.Tensor) -> Any:
        covariance = self.kernel(x)
        return gpytorch.distributions.MultivariateNormal(
            x.new_zeros(covariance.shape[:-1]), covariance
        )


def mppi_act(study: pata.Study, task: Any, config: Config) -> Callable[[Array], Array]:
    """It neither learns as it goes, nor computes a variance, which both favour it."""

    def inputs(states: Array, controls: Array, own: Config) -> Array:
        steps = step_inputs(states, controls, task.angles)
        return np.column_stack([steps, np.tile([*own.values()], (len(steps), 1))])

    runs: Any = study.tasks
    x = np.concatenate([inputs(run.states[:-1], run.controls, own) for own, run in runs])
    y = np.concatenate([np.diff(run.states, axis=0) for _, run in runs])
    model = Steps(torch.tensor(x / x.std(axis=0)), torch.tensor((y / y.std(axis=0)).T)).double()
    optimiser = torch.optim.Adam(model.parameters(), lr=0.2)
    likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    for _ in range(40):
        optimiser.zero_grad()
        (-likelihood(model(*model.train_inputs), model.train_targets).sum()).backward()
        optimiser.step()
    model.eval()

    def dynamics(states: torch.Tensor, controls: torch.Tensor) -> torch.Tensor:
        points = torch.tensor(inputs(states.numpy(), controls.numpy(), config) / x.std(axis=0))
        with gpytorch.settings.skip_posterior_variances():
            return states + model(points).mean.T * torch.tensor(y.std(axis=0))

    def cost(states: torch.Tensor, controls: torch.Tensor) -> torch.Tensor:
        return torch.tensor(task.cost(config)(states.numpy()[:, None], controls.numpy()[:, None]))

    low, high = map(torch.tensor, task.bounds)
    sizes = {"num_samples": SAMPLES * ROUNDS, "horizon": task.horizon}
    planner = MPPI(dynamics, cost, 4, (high[None] / 2) ** 2, u_min=low, u_max=high, **sizes)
    return lambda state: torch.no_grad()(planner.command)(torch.tensor(state)).numpy()
