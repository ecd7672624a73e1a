"""Checks of the functions that users hand in."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from pata.support._errors import InputError


def require_function(
    name: str, function: Any, *arguments: str, optional: Sequence[str] = ()
) -> None:
    """It must take these arguments by position, and need no others but the `optional` keywords."""
    wanted = f"it must be a function of ({', '.join(arguments)})"
    if not callable(function):
        raise InputError(f"{name} is {function!r}; {wanted}")
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(*arguments, **{key: 0 for key in optional if takes(function, key)})
    except TypeError:
        raise InputError(f"{name} takes {signature}; {wanted}") from None


def takes(function: Callable[..., Any], parameter: str) -> bool:
    try:
        return parameter in inspect.signature(function).parameters
    except (TypeError, ValueError):  # Compiled functions have no signature.
        return False
