"""Keeps NumPy's and SciPy's BLAS on one thread while the core works.

Their matrices here are tiny, and their idle threads spin on the cores that ours need.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from pata.support._errors import NumericalError
from pata.support._forking import ForkSafeLock

_lock = ForkSafeLock()
_limiters: list[Any] = []


@cache
def _controller() -> Any:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is process-wide, so only the last of overlapping users restores it."""
    with _lock:
        _limiters.append(None if _limiters else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if (limiter := _limiters.pop()) is not None:
                limiter.restore_original_limits()


@contextmanager
def linear_algebra() -> Iterator[None]:
    """On one thread, and with pata's own error if a factorisation fails."""
    try:
        with one_blas_thread():
            yield
    except np.linalg.LinAlgError as error:
        raise NumericalError(f"a factorisation failed: {error}") from error
