"""Columns go by name where a data frame has names, and otherwise by place."""

from typing import Any

from pata.support._checks import Array, as_matrix, listing
from pata.support._errors import DataWarning, warn

ColumnNames = tuple[str, ...] | None


def column_names(value: Any) -> ColumnNames:
    """Those of a frame, or the name of a series. Labels that merely count are no names."""
    names = value.columns if hasattr(value, "columns") else [getattr(value, "name", None)]
    return _distinct_texts(tuple(names))


def entry_names(value: Any) -> ColumnNames:
    """The labels of one row: a series' index, or the columns of a frame."""
    return _distinct_texts(tuple(value.keys())) if hasattr(value, "keys") else None


def column_order(name: str, given: ColumnNames, wanted: ColumnNames) -> list[int] | slice:
    """The index that puts columns with the `given` names into the `wanted` order."""
    if given is None or wanted is None:
        return slice(None)
    if set(wanted) <= set(given):
        return [given.index(column) for column in wanted]
    if any(column in wanted and wanted.index(column) != i for i, column in enumerate(given)):
        warn(
            f"{name} has the columns {listing(given)}, where {listing(wanted)} are expected, so "
            "they are taken by place; rename them to have them matched",
            DataWarning,
        )
    return slice(None)


def as_named_matrix(name: str, value: Any, columns: int, names: ColumnNames) -> Array:
    """As `as_matrix`, with a frame's columns in the order of `names`."""
    given = column_names(value) if hasattr(value, "columns") else None
    if isinstance(column_order(name, given, names), list):
        value = value[list(names or ())]
    return as_matrix(name, value, columns)


def _distinct_texts(names: tuple[Any, ...]) -> ColumnNames:
    are_names = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return names if names and are_names else None
