"""What plain results that are not yet measured would be, and would teach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pata.models.core._lookahead import InformativeLookahead, standard_draws
from pata.models.core._mixture import Mixture
from pata.models.core._sampled_family import SampledFamily
from pata.models.outcomes._output import ResultOutput
from pata.support import Array, Prediction


@dataclass(frozen=True)
class OutcomeLookahead(InformativeLookahead):
    family: SampledFamily[ResultOutput]
    outputs: Sequence[ResultOutput]

    @classmethod
    def of(cls, family: SampledFamily[ResultOutput], pending: Array) -> "OutcomeLookahead":
        features = family.features(pending)
        return cls(family, [replace(o, gp=o.gp.as_if_measured(features)) for o in family.outputs])

    def predict(self, table: Array) -> Prediction:
        mean, variance = self.in_units(*self.moments(table))
        return Prediction(mean[:, None], variance[:, None])

    def sample(self, table: Array, draws: int) -> Array:
        mean, signal = self.signals(table)
        scores = mean[:, None] + np.sqrt(signal)[:, None] * standard_draws(mean.shape[1])[:draws]
        return self.in_units(scores, 0 * scores).mean[:, :, None]

    def variance(self, table: Array) -> Array:
        """The GP's, which alone says where there is data."""
        features = self.family.features(table)
        return np.sum(
            [o.gp.predict(features)[1][:, 0] - o.gp.noise[0] for o in self.outputs], axis=0
        )

    def variance_reduction(self, table: Array, population: Array) -> Array:
        features, reference = map(self.family.features, (table, population))
        each = [output.gp.variance_reduction(features, reference) for output in self.outputs]
        return np.hstack(each).sum(axis=1)

    def mixture(self, table: Array, output: int) -> Mixture:
        own, is_logged = self.outputs[output], output in self.family.measured.logarithms.outputs
        means, variances = own.components(self.family.features(table))
        means, sds = own.offset + own.scale * means, own.scale * np.sqrt(variances)
        return Mixture(means, sds, own.gp.weights[0], log_sign=int(is_logged))

    def moments(self, table: Array) -> tuple[Array, Array]:
        """Standardised, and with the noise: (n, E) each."""
        features = self.family.features(table)
        mean, variance = np.stack([output.moments(features) for output in self.outputs], axis=-1)
        return mean, variance

    def signals(self, table: Array) -> tuple[Array, Array]:
        mean, variance = self.moments(table)
        return mean, self.without_noise(variance)

    def without_noise(self, variance: Array) -> Array:
        return np.maximum(variance - [output.noise for output in self.outputs], 0)

    def in_units(self, mean: Array, variance: Array) -> Prediction:
        offset, scale = np.array([(output.offset, output.scale) for output in self.outputs]).T
        return self.family.prediction(offset + scale * mean, scale**2 * variance)
