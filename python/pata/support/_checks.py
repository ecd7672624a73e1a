"""Users' values are checked here, once, with errors that name the argument and the place."""

import difflib
import math
import numbers
import sys
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pata.support._errors import InputError

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def place(name: str, where: Mask) -> tuple[str, tuple[int, ...]]:
    """The first marked element, as `name[i, j]` and as an index."""
    index = tuple(int(i) for i in np.unravel_index(int(np.argmax(where)), where.shape))
    return (f"{name}[{', '.join(map(str, index))}]" if index else name), index


def require(name: str, values: Array, good: Mask, rule: str) -> None:
    if not good.all():
        label, index = place(name, ~good)
        raise InputError(f"{label} is {values[index]:g}; {rule}")


def as_array(name: str, value: Any, *, gaps: bool = False) -> Array:
    """A finite, C-ordered float64 array, which may share memory with `value`.

    With `gaps`, what is NaN, masked or missing in a data frame passes, as NaN.
    """
    if value is None:
        raise InputError(f"{name} is None; it must be an array of numbers")
    if gaps and hasattr(value, "isna"):
        value = np.where(np.asarray(value.isna()), np.nan, np.asarray(value, dtype=object))
    if gaps and np.ma.is_masked(value):
        value = value.astype(np.float64).filled(np.nan)
    if np.ma.is_masked(value):
        label, _ = place(name, np.ma.getmaskarray(value))
        raise InputError(f"{label} is masked; drop or fill the missing values")
    try:
        raw = _as_numpy(value)
        if raw.dtype.kind not in "biufO":
            raise TypeError(f"its values are of type {raw.dtype.type.__name__.rstrip('_')}")
        array = np.asarray(raw, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers: {error}") from None
    # The extremes show any NaN or infinity without a temporary of the array's size.
    if array.size and not (math.isfinite(array.min()) and math.isfinite(array.max())):
        require(
            name, array, np.isfinite(array) | (gaps & np.isnan(array)), "every value must be finite"
        )
    return array


def _as_numpy(value: Any) -> Any:
    """PyTorch's tensors, alone or in lists, may need gradients or have a type that NumPy lacks."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        return np.asarray(tensor.double() if tensor.is_floating_point() else tensor)
    try:
        return np.asarray(value)
    except (RuntimeError, TypeError):
        return np.array([_as_numpy(part) for part in value])


def as_matrix(name: str, value: Any, columns: int | None = None, *, gaps: bool = False) -> Array:
    """An (n, columns) array. A flat one is a single column."""
    array = as_array(name, value, gaps=gaps)
    wanted = "(n,) or (n, columns)" if columns is None else f"(n, {columns})"
    if array.shape == (0,) and columns is not None:
        return array.reshape(0, columns)
    matrix = array[:, None] if array.ndim == 1 else array
    if matrix.ndim != 2 or columns not in (None, matrix.shape[1]):
        hint = "; a single point is one row, [[...]]" if array.shape == (columns,) else ""
        raise InputError(f"{name} has shape {array.shape}; it must be {wanted}{hint}")
    return matrix


def require_same_rows(first_name: str, first: Array, second_name: str, second: Array) -> None:
    if len(first) != len(second):
        raise InputError(
            f"{first_name} has {len(first)} rows and {second_name} has {len(second)}; "
            "they need one row per point each"
        )


def frozen_copy(array: Array) -> Array:
    copy = array.copy()
    copy.flags.writeable = False
    return copy


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def as_number(name: str, value: Any, *, above: float = -math.inf, most: float = math.inf) -> float:
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, str) and value.endswith("%"):
        raise InputError(
            f"{name} is {value!r}, and takes no percent sign; for 90%, give 0.9 if the column's "
            "cells show the sign, and 90 if they hold such numbers"
        )
    if not is_number(value) or not abs(value) <= sys.float_info.max:
        raise InputError(f"{name} is {value!r}; it must be a finite number")
    if not above < value <= most:
        limits = [f"above {above:g}"] * (above > -math.inf)
        limits += [f"at most {most:g}"] * (most < math.inf)
        raise InputError(f"{name} is {value}; it must be {' and '.join(limits)}")
    return float(value)


def as_count(name: str, value: Any, *, least: int = 1, most: float = math.inf) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise InputError(f"{name} is {value!r}; it must be a whole number")
    if not least <= int(value) <= most:
        limits = f"at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} is {value}; it must be {limits}")
    return int(value)


def as_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {value!r}; it must be true or false")
    return bool(value)


def as_list(name: str, value: Any, what: str) -> list[Any]:
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of {what}, not {type(value).__name__}")
    return list(value)


def has_methods(value: object, *names: str) -> bool:
    return not isinstance(value, type) and all(callable(getattr(value, n, None)) for n in names)


def listing(values: Iterable[Any]) -> str:
    shown = [repr(value) for value in values]
    return ", ".join(shown if len(shown) <= 20 else [*shown[:20], "..."])


def did_you_mean(word: Any, options: Iterable[Any]) -> str:
    known = {str(option).casefold(): str(option) for option in options}
    close = difflib.get_close_matches(str(word).casefold(), known, n=1)
    return f" (did you mean {known[close[0]]!r}?)" if close else ""


def as_option(name: str, value: Any, options: Collection[str]) -> str:
    """One of `options`, in any letter case."""
    for option in options:
        if isinstance(value, str) and value.lower() == option.lower():
            return option
    raise InputError(
        f"{name} is {value!r}{did_you_mean(value, options)}; it must be one of {listing(options)}"
    )
