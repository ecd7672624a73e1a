"""The modes of a linear map, as an engineer names them."""

import numpy as np
from numpy.typing import NDArray


def modes_in_words(poles: NDArray[np.complexfloating], step: float) -> list[str]:
    """Those that die within a step are left out."""
    rates = np.log(poles[(poles.imag >= 0) & (np.abs(poles) > 1 / np.e)].astype(complex)) / step
    rates = rates[np.argsort(np.abs(rates))]
    lags = [f"{-1 / rate.real:.3g}" for rate in rates if not rate.imag and rate.real < 0]
    swings = [
        f"{abs(rate) / (2 * np.pi):.3g} (damping ratio {-rate.real / abs(rate):.2g})"
        for rate in rates
        if rate.imag
    ]
    lasting = sum(not rate.imag and rate.real >= 0 for rate in rates)
    return [
        *[f"  Time constants of A: {', '.join(lags)}."] * bool(lags),
        *[f"  Resonances of A, in cycles per unit of time: {', '.join(swings)}."] * bool(swings),
        *[f"  Modes of A that integrate or grow: {lasting}."] * bool(lasting),
    ]
