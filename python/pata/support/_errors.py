"""Every error and warning that pata raises."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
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


class DataWarning(PataWarning):
    """Some rows were left out, or a value looks like a slip."""


class LabelWarning(DataWarning):
    """Two labels look alike, and are kept apart."""


class FitWarning(PataWarning):
    """Some data does not agree with the model, or was not used by it."""


class PredictionWarning(PataWarning):
    """An answer rests on little, or falls short of what was asked."""


class ValidationWarning(PataWarning):
    """On data that it had not seen, the model did badly."""


class SettingWarning(PataWarning):
    """A setting has no effect, or may not do what was meant."""


class StudyWarning(PataWarning):
    """A run failed, or the search for the next one met an obstacle."""


class StorageWarning(PataWarning):
    """A file was not read or not written, and the work went on without it."""


_SILENCED: ContextVar[tuple[type[PataWarning], ...]] = ContextVar("silenced", default=())


@contextmanager
def silenced(*categories: type[PataWarning]) -> Iterator[None]:
    """For this thread alone. Python's own filters would silence the other threads too."""
    token = _SILENCED.set(_SILENCED.get() + categories)
    try:
        yield
    finally:
        _SILENCED.reset(token)


def warn(message: str, category: type[PataWarning]) -> None:
    """Warn at the first caller outside pata."""
    if issubclass(category, _SILENCED.get()):
        return
    package = str(Path(__file__).parents[1])
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def missing_extra(what: str, extra: str) -> PataError:
    return PataError(
        f"{what} needs pata's `{extra}` extra; in pata's folder, run: pip install '.[{extra}]'"
    )
