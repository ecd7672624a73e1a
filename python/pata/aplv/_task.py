"""One system, as an amortised model sees it."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, softmax

from pata.aplv._episodes import Codec, with_setting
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

    def __init__(self, network: Network, state: Any, codec: Codec, setting: Array) -> None:
        self._network, self._state, self._codec, self._setting = network, state, codec, setting

    def predict(self, x: ArrayLike) -> Prediction:
        """The outputs at `x` with the noise, (n, E) each.

        A classifier predicts scores of -1 against +1: one column for the second of two classes,
        or one for each of more.
        """
        points = with_setting(self._codec.layout.as_inputs("x", x), self._setting)
        with torch.inference_mode():
            chunks = torch.tensor(points)[None].split(_CHUNK, dim=1)
            parts = [self._network.predict(self._state, chunk) for chunk in chunks]
            mean, variance = (
                torch.cat(part, dim=1)[0].numpy() for part in zip(*parts, strict=True)
            )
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
