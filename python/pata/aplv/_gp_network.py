"""An exact GP on features that the context modulates."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from pata.aplv._network import FLOAT, HIDDEN, Network, Sizes, linear, mlp, positive
from pata.models import squared_exponential

KERNELS = ("linear", "rbf")
MEANS = ("zero", "features", "modulated")
_HEADS = 4


class ContextEncoder(nn.Module):
    """One attention block over tokens of [features; y], pooled into a factor per feature.

    One learned token is always present, so an empty context is defined.
    """

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.tokens = mlp(sizes.features + sizes.outputs, HIDDEN, HIDDEN)
        self.start = nn.Parameter(0.1 * torch.randn(1, 1, HIDDEN, dtype=FLOAT))
        self.project, self.merge = linear(HIDDEN, 3 * HIDDEN), linear(HIDDEN, HIDDEN)
        self.head = mlp(HIDDEN, HIDDEN, sizes.features)

    def forward(self, features: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        tokens = self.tokens(torch.cat([features, y], dim=-1))
        tokens = torch.cat([self.start.expand(len(tokens), -1, -1), tokens], dim=1)
        mask = nn.functional.pad(mask, (1, 0), value=True)
        query, key, value = (
            self.project(tokens).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        attended = nn.functional.scaled_dot_product_attention(
            query, key, value, mask[:, None, None]
        )
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        weights = mask.to(tokens.dtype)[:, None]
        return 1 + self.head(weights @ tokens / weights.sum(dim=-1, keepdim=True))


class _State(NamedTuple):
    factors: Tensor  # (tasks, 1, F)
    points: Tensor  # (tasks, n, F), in the kernel's units
    present: Tensor  # (tasks, 1, n, 1)
    chol: Tensor  # (tasks, E, n, n)
    white: Tensor  # (tasks, E, n, 1)


class GPNetwork(Network):
    """Without an encoder it is deep kernel learning; with identity features too, a plain GP."""

    def __init__(
        self, sizes: Sizes, features: nn.Module | None, *, kernel: str, mean: str, modulates: bool
    ) -> None:
        super().__init__(sizes, features)
        self.kernel, self.mean = kernel, mean
        self.encoder = ContextEncoder(sizes) if modulates else None
        self.weights = None if mean == "zero" else linear(sizes.features, sizes.outputs)
        # An RBF kernel starts wide and tall, near its linear limit, which it rarely finds alone.
        start = -2.0 if kernel == "rbf" else 0.0
        self.log_amplitude = nn.Parameter(
            torch.full((sizes.outputs, 1, 1), -2 * start, dtype=FLOAT)
        )
        self.log_scale = nn.Parameter(torch.full((sizes.features,), start, dtype=FLOAT))

    def leave_one_out_loss(self, x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        """The paper's equation 3: each point's features see all the other labels."""
        assert self.encoder is not None
        features, y, (tasks, size) = self._embed(x), self._targets(y), mask.shape
        others = mask[:, None] & ~torch.eye(size, dtype=torch.bool, device=mask.device)
        repeated = (part.repeat_interleave(size, dim=0) for part in (features, y))
        factors = self.encoder(*repeated, others.flatten(0, 1)).reshape(tasks, size, -1)
        state = self._condition(features, factors, y, mask)
        volume = (state.chol.diagonal(dim1=-2, dim2=-1).log() * mask[:, None]).sum()
        return (0.5 * state.white.square().sum() + volume) / (mask.sum() * y.shape[-1])

    def _adapt(self, features: Tensor, y: Tensor, mask: Tensor) -> _State:
        factors = y.new_ones(()) if self.encoder is None else self.encoder(features, y, mask)
        return self._condition(features, factors, y, mask)

    def _condition(self, features: Tensor, factors: Tensor, y: Tensor, mask: Tensor) -> _State:
        points, prior = self._prior(features, factors)
        present = mask[:, None, :, None]
        noise = positive(self.raw_noise).double()[:, None, None]
        gram = self._gram(points, points) * (present & present.mT)
        chol = torch.linalg.cholesky(gram + noise * torch.eye(mask.shape[1], device=mask.device))
        residuals = (y - prior).double().mT[..., None] * present
        return _State(
            factors,
            points,
            present,
            chol,
            torch.linalg.solve_triangular(chol, residuals, upper=False),
        )

    def _predict(self, state: _State, features: Tensor) -> tuple[Tensor, Tensor]:
        points, prior = self._prior(features, state.factors)
        cross = self._gram(state.points, points) * state.present
        white = torch.linalg.solve_triangular(state.chol, cross, upper=False)
        own = points.square().sum(dim=-1, keepdim=True) if self.kernel == "linear" else 1.0
        variance = own * self.log_amplitude.double().exp().flatten() - white.square().sum(dim=2).mT
        return prior + (white * state.white).sum(dim=2).mT, variance.clamp(min=0) + positive(
            self.raw_noise
        )

    def _prior(self, features: Tensor, factors: Tensor) -> tuple[Tensor, Tensor]:
        """The kernel's inputs, in float64 for the factorisation, and the mean."""
        modulated = features * factors
        if self.weights is None:
            mean = features.new_zeros(())
        else:
            mean = self.weights(modulated if self.mean == "modulated" else features)
        return (modulated * self.log_scale.exp()).double(), mean

    def _gram(self, left: Tensor, right: Tensor) -> Tensor:
        products = squared_exponential(left, right) if self.kernel == "rbf" else left @ right.mT
        return self.log_amplitude.double().exp() * products[:, None]
