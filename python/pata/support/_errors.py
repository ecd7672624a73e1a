"""Every error and warning that pata raises."""

import sys
import warnings
from pathlib import Path


class PataError(Exception):
    """The root of all of pata's errors. Those about a bad value are also `ValueError`s."""


class InputError(PataError, ValueError):
    """An argument that cannot be used."""


class NumericalError(PataError, ValueError):
    """Values on which floating-point arithmetic broke down."""


class ExhaustedError(PataError):
    """Nothing is left to suggest."""


class DivergedError(PataError):
    """A simulation blew up, so its states are not data."""


class StorageError(PataError):
    """A file cannot be read or written."""


class PataWarning(UserWarning):
    """The root of all of pata's warnings."""


def warn(message: str) -> None:
    """Warn at the first caller outside pata."""
    package = str(Path(__file__).parents[1])
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, PataWarning, stacklevel=level)


def missing_extra(what: str, extra: str) -> PataError:
    return PataError(
        f"{what} needs pata's `{extra}` extra; in pata's folder, run: pip install '.[{extra}]'"
    )
