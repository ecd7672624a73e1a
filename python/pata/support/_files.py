"""Reads paths and files, with errors that name them."""

import json
import os
from pathlib import Path
from typing import Any

from pata.support._errors import InputError, StorageError

MOST_BYTES = 200_000_000  # of a file that a user brings


def as_path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InputError(f"{name} is {value!r}; it must be a path")
    try:
        path = Path(value).expanduser()
    except (RuntimeError, TypeError, ValueError) as error:  # such as the home of an unknown user
        raise InputError(f"{name} is {value!r}, which is no usable path: {error}") from None
    if "\0" in str(path):
        raise InputError(f"{name} is {value!r}; a path cannot hold a NUL character")
    return path


def read_bytes(path: Path, *, is_ours: bool = False) -> bytes:
    """Only a file that pata wrote may be of any size."""
    try:
        if is_ours:
            return path.read_bytes()
        if path.stat().st_size <= MOST_BYTES:
            with path.open("rb") as file:  # A pipe states no size.
                if len(content := file.read(MOST_BYTES + 1)) <= MOST_BYTES:
                    return content
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(
        f"{path} is larger than {MOST_BYTES // 10**6} MB, the limit for one file; "
        "keep only the rows and columns that you need"
    )


def is_sqlite(path: Path) -> bool:
    try:
        if not path.is_file():  # Looking into a pipe would use up its beginning.
            return False
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False


def read_json(path: Path, kind: str, newest: int) -> dict[str, Any]:
    """One of our own files, of a format that this version knows."""
    try:
        content = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise StorageError(f"{path} is damaged, or is not a pata {kind} file: {error}") from None
    require_format(path, kind, content.get("format") if isinstance(content, dict) else None, newest)
    checked: dict[str, Any] = content
    return checked


def require_format(path: Path, kind: str, found: Any, newest: int) -> None:
    if not isinstance(found, int) or found < 1:
        raise StorageError(f"{path} is not a pata {kind} file")
    if found > newest:
        raise StorageError(
            f"{path} has format {found}, and this pata reads up to {newest}; upgrade pata"
        )


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"cannot make the folder {path}: {error.strerror}") from None
