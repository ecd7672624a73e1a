"""A forked child has none of its parent's other threads, so it must not wait for them."""

import os
import threading
from collections.abc import Callable


def in_forked_children(function: Callable[[], None]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=function)


class ForkSafeLock:
    """Free in a forked child, whichever thread held it. For module-level locks: it lives on."""

    def __init__(self) -> None:
        self._renew()
        in_forked_children(self._renew)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _renew(self) -> None:
        self._lock = threading.RLock()
