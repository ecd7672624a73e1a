"""Imports MuJoCo, and keeps it from writing its log into the working directory."""

from collections.abc import Iterator
from contextlib import contextmanager

from pata.support import ForkSafeLock, PataError

_OLDEST = (3, 7)
_HANDLER_LOCK = ForkSafeLock()
# Upgrading in place would leave MuJoCo broken: its files moved to mujoco-core in version 4.
_REMEDY = "run: pip uninstall -y mujoco mujoco-core mujoco-studio && pip install mujoco"

try:
    import mujoco as mujoco
except (ImportError, AttributeError, OSError) as error:
    raise PataError(
        f"MuJoCo cannot be imported ({error}). That happens when mujoco-core is installed over "
        f"MuJoCo 3, or the other way round; {_REMEDY}"
    ) from error
if tuple(map(int, mujoco.mj_versionString().split(".")[:2])) < _OLDEST:
    raise PataError(
        f"simulations need MuJoCo {_OLDEST[0]}.{_OLDEST[1]} or newer, and "
        f"{mujoco.mj_versionString()} is installed; {_REMEDY}"
    )


@contextmanager
def captured_warnings() -> Iterator[list[str]]:
    """By default MuJoCo prints warnings, and writes a log file into the working directory."""
    messages: list[str] = []
    with _HANDLER_LOCK:
        previous = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(messages.append)
        try:
            yield messages
        finally:
            mujoco.set_mju_user_warning(previous)
