"""One system, as an amortised model sees it."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, softmax

from pata.aplv._episodes import Codec, with_setting
from pata.aplv._input_range import InputRange
from pata.aplv._network import Network
from pata.support import Array, InputError, Prediction, finite_prediction

_CHUNK = 4096


def class_probabilities(mean: Array, variance: Array) -> Array:
    """From the scores of each class, or of the second of two, along the last axis."""
    margins = mean / np.sqrt(variance)
    margins = np.concatenate([-margins, margins], axis=-1) if mean.shape[-1] == 1 else margins
    return softmax(log_ndtr(margins), axis=-1)


class AmortizedTask:
    """A snapshot: later training does not change it."""

    def __init__(
        self,
        network: Network,
        state: Any,
        codec: Codec,
        setting: Array,
        trained_on: InputRange | None,
    ) -> None:
        self._network, self._state, self._codec, self._setting = network, state, codec, setting
        self._trained_on = trained_on

    def predict(self, x: ArrayLike) -> Prediction:
        """The outputs at `x` with the noise, (n, E) each.

        Beyond the range of the inputs that the model was trained on, the variance grows.
        A classifier predicts scores of -1 against +1: one column for the second of two classes,
        or one for each of more.
        """
        points = with_setting(self._codec.layout.as_inputs("x", x), self._setting)
        mean, variance = self._moments(points)
        if self._trained_on is not None:
            variance = variance + self._extrapolation_variance(self._trained_on, points, mean)
        return finite_prediction(mean, variance)

    def probabilities(self, x: ArrayLike) -> Array:
        """For a classifier: (n, classes), with the classes in ascending order."""
        if self._codec.classes is None:
            raise InputError("probabilities needs a model made with classify=True")
        return class_probabilities(*self.predict(x))

    def classify(self, x: ArrayLike) -> Array:
        """For a classifier: the likeliest label of each row, (n,)."""
        likeliest = self.probabilities(x).argmax(axis=1)
        assert self._codec.classes is not None
        return self._codec.classes[likeliest]

    def _moments(self, points: Array) -> tuple[Array, Array]:
        with torch.inference_mode():
            chunks = torch.tensor(points, device="cpu")[None].split(_CHUNK, dim=1)
            parts = [self._network.predict(self._state, chunk) for chunk in chunks]
            mean, variance = (
                torch.cat(part, dim=1)[0].numpy() for part in zip(*parts, strict=True)
            )
        return mean, variance

    def _extrapolation_variance(self, trained_on: InputRange, points: Array, mean: Array) -> Array:
        """Training says nothing of the features beyond its inputs, so their variance is no guide.

        The truth may move by the outputs' spread for each spread of the inputs, and it may have
        gone as far the other way as the mean has drifted since the edge.
        """
        # An unknown configuration is all zeros, which training has seen.
        columns = points.shape[1] - (0 if self._setting.any() else len(self._setting))
        nearest, added = trained_on.nearest(points, columns), np.zeros(mean.shape)
        if (beyond := (nearest != points).any(axis=1)).any():
            distances = trained_on.distances(points[beyond], nearest[beyond])
            drift = mean[beyond] - self._moments(nearest[beyond])[0]
            with np.errstate(over="ignore"):  # The caller refuses what is not finite.
                added[beyond] = (
                    np.outer(distances, self._network.y_scale.numpy()) ** 2 + (2 * drift) ** 2
                )
        return added
