"""Where and how PyTorch computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from pata.support import InputError, NumericalError, one_blas_thread


def as_device(value: Any) -> str:
    try:
        device = torch.device(value)
        torch.ones(1, dtype=torch.float64, device=device).item()
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"device is {value!r}, where PyTorch cannot compute in float64: {cause}"
        ) from None
    return device.type if device.type == "cpu" else str(device)


@contextmanager
def numerics() -> Iterator[None]:
    """Gradients are on, whatever the caller's mode."""
    with own_errors(), one_blas_thread(), torch.inference_mode(False), torch.enable_grad():
        yield


@contextmanager
def own_errors() -> Iterator[None]:
    try:
        yield
    except (np.linalg.LinAlgError, torch.linalg.LinAlgError) as error:  # type: ignore[attr-defined]
        raise NumericalError(f"a factorisation failed: {error}") from error
