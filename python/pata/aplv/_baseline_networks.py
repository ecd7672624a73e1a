"""The baselines that are not Gaussian processes."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from pata.aplv._network import FLOAT, HIDDEN, Network, Sizes, linear, mlp, positive

_MEMBERS = 3
_INNER_STEPS = 3
_MAML_HIDDEN = 40
_LONGEST_INNER_STEP = 10.0


class PriorNetwork(Network):
    """Ignores the context."""

    def __init__(self, sizes: Sizes, features: nn.Module | None) -> None:
        super().__init__(sizes, features)
        self.head = mlp(sizes.features, HIDDEN, 2 * sizes.outputs)

    def _adapt(self, features: Tensor, y: Tensor, mask: Tensor) -> None:
        return None

    def _predict(self, state: None, features: Tensor) -> tuple[Tensor, Tensor]:
        mean, raw = self.head(features).chunk(2, dim=-1)
        return mean, positive(raw) + positive(self.raw_noise)


class NeuralProcessNetwork(Network):
    """A conditional neural process: the context is pooled into one vector, with its size."""

    def __init__(self, sizes: Sizes, features: nn.Module | None) -> None:
        super().__init__(sizes, features)
        width, products = 2 * HIDDEN, sizes.features * sizes.outputs
        self.encoder = mlp(sizes.features + sizes.outputs, width, width)
        self.summary = mlp(width + products + 1, width, width)
        self.readout = linear(width, products)
        self.decoder = mlp(sizes.features + width, HIDDEN, 2 * sizes.outputs)

    # With plain concatenation it stalls, and all but ignores the context. So labels meet the
    # features in products on the way in, and the summary meets them on the way out.
    def _adapt(self, features: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        weights = mask.to(y.dtype)[:, None]
        count = weights.sum(dim=-1, keepdim=True)
        products = (features[..., None] * y[..., None, :]).flatten(2)
        tokens = torch.cat([self.encoder(torch.cat([features, y], dim=-1)), products], dim=-1)
        pooled = weights @ tokens / count.clamp(min=1)
        return self.summary(torch.cat([pooled, (1 + count).rsqrt()], dim=-1))

    def _predict(self, state: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        joined = torch.cat([features, state.expand(-1, features.shape[1], -1)], dim=-1)
        mean, raw = self.decoder(joined).chunk(2, dim=-1)
        mean = mean + features @ self.readout(state).reshape(len(state), self.sizes.features, -1)
        return mean, 0.1 * positive(raw) + positive(self.raw_noise)


class WeightingNetwork(Network):
    """The mean and variance of the context's labels, weighted by a softmax over similarity."""

    def _adapt(self, features: Tensor, y: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return features, y, mask[:, None]

    def _predict(
        self, state: tuple[Tensor, Tensor, Tensor], features: Tensor
    ) -> tuple[Tensor, Tensor]:
        known, y, mask = state
        weights = (features @ known.mT).masked_fill(~mask, -1e30).softmax(dim=-1) * mask
        mean = weights @ y
        spread = (weights @ y.square() - mean.square()).clamp(min=0)
        is_empty = ~mask.any(dim=-1, keepdim=True)  # Then it gives the spread of all the data.
        return mean, spread + positive(self.raw_noise) + is_empty


class MAMLNetwork(Network):
    """Three MAML models, side by side: each takes a few gradient steps on the context."""

    def __init__(self, sizes: Sizes, features: nn.Module | None) -> None:
        super().__init__(sizes, features)
        widths = (sizes.features, _MAML_HIDDEN, _MAML_HIDDEN, sizes.outputs)
        # The last row of each layer is its bias.
        self.layers = nn.ParameterList(
            torch.randn(_MEMBERS, rows + 1, columns, dtype=FLOAT) / math.sqrt(rows)
            for rows, columns in pairwise(widths)
        )
        self.log_rates = nn.Parameter(
            torch.full((len(self.layers), _MEMBERS, 1, 1), math.log(0.03), dtype=FLOAT)
        )
        self.raw_doubt = nn.Parameter(torch.zeros(sizes.outputs, dtype=FLOAT))

    def _adapt(self, features: Tensor, y: Tensor, mask: Tensor) -> tuple[list[Tensor], Tensor]:
        count = mask.sum(dim=1)[:, None, None, None].to(y.dtype)
        weights = mask[:, None, :, None] / count.clamp(min=1)
        layers = [layer.expand(len(y), -1, -1, -1) for layer in self.layers]
        for _ in range(_INNER_STEPS):
            # Backpropagation by hand works without autograd, as when predicting.
            inputs, output = self._run(layers, features)
            pull = (output - y[:, None]).clamp(-_LONGEST_INNER_STEP, _LONGEST_INNER_STEP) * weights
            for index in reversed(range(len(layers))):
                gradient = inputs[index].mT @ pull
                if index:
                    pull = pull @ layers[index][..., :-1, :].mT * (inputs[index][..., :-1] > 0)
                layers[index] = layers[index] - self.log_rates[index].exp() * gradient
        return layers, positive(self.raw_noise) + positive(self.raw_doubt) / (1 + count).square()

    def _predict(
        self, state: tuple[list[Tensor], Tensor], features: Tensor
    ) -> tuple[Tensor, Tensor]:
        means = self._run(state[0], features)[1]
        mean = means.mean(dim=1)
        return mean, (means - mean[:, None]).square().mean(dim=1) + state[1][:, 0]

    def _costs(self, state: tuple[list[Tensor], Tensor], features: Tensor, y: Tensor) -> Tensor:
        """Each member learns alone."""
        means = self._run(state[0], features)[1]
        return self._negative_log_likelihood(means, state[1], y[:, None]).mean(dim=1)

    @staticmethod
    def _run(layers: list[Tensor], features: Tensor) -> tuple[list[Tensor], Tensor]:
        inputs, output = [], features[:, None]
        for index, layer in enumerate(layers):
            inputs.append(nn.functional.pad(output.relu() if index else output, (0, 1), value=1.0))
            output = inputs[-1] @ layer
        return inputs, output
