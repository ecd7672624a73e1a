"""The fields that a stored format has for one class, declared apart from that class."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

Stored = TypeVar("Stored")


class Fields(Generic[Stored]):
    """`names` are the file's, with spaces between. They never change.

    After a rename in the code, write `stored:attribute`. A field that an older file lacks gets
    the class's default, and a new attribute is stored only once it is listed.
    """

    def __init__(self, make: Callable[..., Stored], names: str, *, prefix: str = "") -> None:
        self._make, self._names = make, names
        parts = [name.split(":") for name in names.split()]
        self._keys = {part[-1]: prefix + part[0] for part in parts}

    def under(self, prefix: str) -> "Fields[Stored]":
        """The same fields, for one of several objects in a file."""
        return Fields(self._make, self._names, prefix=prefix)

    def write(self, value: object) -> dict[str, Any]:
        if isinstance(value, Mapping):
            return {self._keys[name]: part for name, part in value.items()}
        return {key: getattr(value, name) for name, key in self._keys.items()}

    def read(self, record: Mapping[str, Any], **others: Any) -> Stored:
        found = {name: record[key] for name, key in self._keys.items() if key in record}
        return self._make(**found, **others)
