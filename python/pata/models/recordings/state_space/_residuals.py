"""What a model leaves of the readings: white noise, and an offset that wanders."""

from collections.abc import Sequence

import numpy as np

from pata.support import Array

_DECAYS = np.geomspace(0.5, 1e-4, 24)  # A quicker offset is all but white.
_WHITE_SHARES = np.append(np.geomspace(1e-6, 0.3, 24), [0.5, 0.7, 0.85, 0.95, 0.99])
_LEAST_WHITE = 1 / 4
_BANDS = 60


def correlation_time(residuals: Sequence[Array]) -> float:
    """How many rows are worth one independent value, by Geyer's initial positive sequence."""
    longest = max(map(len, residuals))
    spectra = (
        np.abs(np.fft.rfft(np.nan_to_num(own), 2 * longest, axis=0)) ** 2 for own in residuals
    )
    covariances = np.fft.irfft(sum(spectra), axis=0)[:longest]
    correlations = (covariances / np.maximum(covariances[0], 1e-300)).mean(axis=1)
    positive = correlations[np.logical_and.accumulate(correlations > 0)]
    return max(2 * float(positive.sum()) - 1, 1.0)


def offset_and_noise(residuals: Sequence[Array]) -> tuple[float, float]:
    """Of one reading: the offset's decay in a step, and the white share of the variance.

    They maximise Whittle's likelihood of a first-order process plus white noise.
    """
    parts = [np.nan_to_num(own) for own in residuals if len(own) > 3]
    if not parts or not (total := np.mean(np.concatenate(parts) ** 2)):
        return 1.0, float(_WHITE_SHARES[-1])
    tapers = [np.hanning(len(own) + 2)[1:-1] for own in parts]
    powers = np.concatenate(
        [np.abs(np.fft.rfft(w * own)) ** 2 / (w @ w) for w, own in zip(tapers, parts, strict=True)]
    )
    angles = np.concatenate([2 * np.pi * np.fft.rfftfreq(len(own)) for own in parts])
    bands = np.unique(np.round(_BANDS / 6 * np.log(angles + 1e-6)), return_inverse=True)[1]
    counts = np.bincount(bands)
    powers, angles = (np.bincount(bands, own) / counts for own in (powers / total, angles))
    kept, white = 1 - _DECAYS[:, None, None], _WHITE_SHARES[:, None]
    spectra = white + (1 - white) * (1 - kept**2) / (1 - 2 * kept * np.cos(angles) + kept**2)
    costs = (np.log(spectra) + powers / spectra) @ counts
    # No reading is surer than a part of what the offset moves in one step.
    costs[(white < _LEAST_WHITE * (1 - white) * (1 - kept**2))[:, :, 0]] = np.inf
    decay, share = np.unravel_index(costs.argmin(), costs.shape)
    return float(_DECAYS[decay]), float(_WHITE_SHARES[share])
