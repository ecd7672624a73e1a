"""The same jobs in GPyTorch and BoTorch."""

from collections.abc import Callable
from typing import Any

import gpytorch
import numpy as np
import torch
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.models.transforms import Normalize
from gpytorch.kernels import RBFKernel, ScaleKernel
from gpytorch.mlls import ExactMarginalLogLikelihood, VariationalELBO

import pata
from shapes import Array, Shape


def _kernel(inputs: int, batch: torch.Size) -> Any:
    return ScaleKernel(
        RBFKernel(ard_num_dims=inputs, batch_shape=batch), batch_shape=batch
    ).double()


def exact_gp(shape: Shape) -> Any:
    """A SingleTaskGP, which is GPyTorch's batched ExactGP, with the shape's settings."""
    outputs = shape.y.shape[1]
    batch = torch.Size([outputs] if outputs > 1 else [])
    model = SingleTaskGP(
        torch.tensor(shape.x),
        torch.tensor(shape.y),
        likelihood=gpytorch.likelihoods.GaussianLikelihood(batch_shape=batch).double(),
        covar_module=_kernel(shape.x.shape[1], batch),
        mean_module=gpytorch.means.ZeroMean(batch_shape=batch),
        outcome_transform=None,
    )
    model.covar_module.base_kernel.lengthscale = torch.tensor(shape.lengthscales).reshape(
        *batch, 1, -1
    )
    model.covar_module.outputscale = torch.tensor(shape.signal).reshape(batch)
    model.likelihood.noise = torch.tensor(shape.noise).reshape(*batch, 1)
    return model.eval()


def predict(model: Any, x: Array, chunk: int) -> tuple[Array, Array]:
    """Below max_cholesky_size, fast_pred_var caches an exact inverse factor."""
    settings = gpytorch.settings
    with (
        torch.no_grad(),
        settings.fast_pred_var(),
        settings.debug(False),
        settings.max_eager_kernel_size(1),
    ):
        parts = [(out.mean.T, out.variance.T) for out in map(model, torch.tensor(x).split(chunk))]
    mean, variance = (torch.cat(part).numpy() for part in zip(*parts, strict=True))
    return mean, variance


def likelihood_step(model: Any) -> Callable[[], tuple[float, Array]]:
    """The log marginal likelihood, and its gradient in the lengthscales."""
    objective, kernel = (
        ExactMarginalLogLikelihood(model.likelihood, model.train()),
        model.covar_module.base_kernel,
    )

    def step() -> tuple[float, Array]:
        model.zero_grad()
        with gpytorch.settings.debug(False):
            value = objective(model(*model.train_inputs), model.train_targets).sum()
        value = value * model.train_targets.shape[-1]
        value.backward()
        raw = kernel.raw_lengthscale
        return value.item(), (raw.grad / torch.sigmoid(raw.detach()))[:, 0].numpy()

    return step


def _features(states: torch.Tensor, controls: torch.Tensor, configs: torch.Tensor) -> torch.Tensor:
    angle = states[:, 1:2]
    columns = [states[:, :1], angle.sin(), angle.cos(), states[:, 2:]]
    return torch.cat(
        [*columns, controls.expand(len(states), 1), configs.expand(len(states), 2)], dim=1
    )


def botorch_study(seed: int = 0) -> Any:
    """The cart protocol on a SingleTaskGP over state, control and configuration.

    It scores the same 17 x 17 candidates over the same 30 steps, by summed variance: that is far
    cheaper than what `auto` computes.
    """
    env = pata.envs.make("cartpole")
    controls = torch.tensor(env.controls(seed))
    side = torch.linspace(0.3, 3.5, 17, dtype=torch.float64)
    candidates = torch.cartesian_prod(side, side)
    configs = list(torch.tensor(np.random.default_rng(seed).uniform(0.3, 3.5, (2, 2))))
    x: list[torch.Tensor] = []
    y: list[torch.Tensor] = []
    while True:
        for config in configs[len(x) :]:
            run: Any = env.run(
                {"mass": config[0].item(), "length": config[1].item()}, controls.numpy()
            )
            states = torch.tensor(run.states)
            x.append(_features(states[:-1], controls, config))
            y.append(states.diff(dim=0))
        model = SingleTaskGP(torch.cat(x), torch.cat(y), input_transform=Normalize(8))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        if len(configs) == 10:
            return model
        states, scores = (
            torch.zeros(len(candidates), 4, dtype=torch.float64),
            torch.zeros(len(candidates)),
        )
        transform = model.outcome_transform
        for control in controls:
            points = model.transform_inputs(_features(states, control, candidates))
            mean, variance = map(torch.tensor, predict(model, points.numpy(), len(points)))
            states, scores = (
                states + transform.means + transform.stdvs * mean,
                scores + variance.sum(dim=1),
            )
        configs.append(candidates[scores.argmax()])


class _Sparse(gpytorch.models.ApproximateGP):  # type: ignore[misc]
    def __init__(self, inducing: torch.Tensor, outputs: int, batch: torch.Size) -> None:
        variational = gpytorch.variational
        posterior = variational.CholeskyVariationalDistribution(
            len(inducing), batch_shape=torch.Size([outputs])
        )
        super().__init__(variational.VariationalStrategy(self, inducing, posterior))
        self.kernel = _kernel(inducing.shape[1], batch)

    def forward(self, x: torch.Tensor) -> Any:
        return gpytorch.distributions.MultivariateNormal(x.new_zeros(x.shape[:-1]), self.kernel(x))


def thesis_step(tasks: int, *, adapting: bool = False) -> Callable[[], None]:
    """One Adam step of the thesis's recipe: 350 inducing points, and a sampled q(h) per task.

    When `adapting`, only q(h) learns, and the model's factor is cached.
    """
    torch.manual_seed(0)
    x, y = (
        torch.randn(30 * tasks, 6, dtype=torch.float64),
        torch.randn(4, 30 * tasks, dtype=torch.float64),
    )
    model = _Sparse(torch.randn(350, 8), 4, torch.Size([4])).double()
    likelihood = gpytorch.likelihoods.GaussianLikelihood(batch_shape=torch.Size([4])).double()
    objective = VariationalELBO(likelihood, model, num_data=len(x))
    latent = torch.zeros(2, tasks, 2, dtype=torch.float64, requires_grad=True)
    if adapting:
        objective.requires_grad_(False).eval()
        model(torch.randn(30, 8, dtype=torch.float64))  # Fills the cache, outside any graph.
    optimiser = torch.optim.Adam([latent, *([] if adapting else objective.parameters())], lr=0.02)

    def step() -> None:
        optimiser.zero_grad()
        mean, spread = latent[0], latent[1].exp()
        draws = (mean + spread * torch.randn_like(mean)).repeat_interleave(30, dim=0)
        output = model(torch.cat([x, draws], dim=1))
        fit = (
            likelihood.expected_log_prob(y, output).sum()
            if adapting
            else objective(output, y).sum() * len(x)
        )
        ((0.5 * (mean**2 + spread**2) - latent[1]).sum() - fit).backward()
        optimiser.step()

    return step
