"""The one way in which pata writes a file: whole or not at all, and never over a user's work.

A file of a stored format shows by itself that it is pata's. A table or a picture cannot, so its
digest is noted in a hidden file beside it. docs/formats.md describes that.
"""

import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from pata.support._errors import StorageError, StorageWarning, warn
from pata.support._files import is_sqlite

_NOTES, _FORMAT = ".pata-written", 1
Recogniser = Callable[[Path], bool]


class OccupiedError(StorageError):
    """A file is in the way that pata may not replace."""


def write_file(
    path: Path, content: bytes, *, overwrite: bool = False, is_ours: Recogniser | None = None
) -> None:
    """A file that is replaced keeps its mode, and a link goes on pointing to it.

    overwrite: whether the user asked for any file there to be replaced.
    is_ours: recognises a file of this stored format.
    """
    with _scratch(path, overwrite, is_ours) as (scratch, target):
        with scratch.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            old = target.stat()
            with suppress(AttributeError, OSError):  # Windows has no owners; elsewhere, root may.
                os.chown(scratch, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
            scratch.chmod(stat.S_IMODE(old.st_mode))
        note = None if is_ours else _note(target.name, scratch)
        scratch.replace(target)
    if note and note not in _notes(target):
        # Without its note, the file is only the better protected.
        with suppress(OSError), target.with_name(_NOTES).open("ab") as file:
            file.write(note + b"\n")


def require_writable(path: Path, *, overwrite: bool = False) -> None:
    """Fails as `write_file` would, before the work is done whose result would be lost."""
    with _scratch(path, overwrite, None):
        pass


def write_json(path: Path, content: dict[str, Any]) -> None:
    """A stored format, to a path where the caller has read and recognised any file."""
    text = json.dumps(content, indent=1, allow_nan=False) + "\n"
    write_file(path, text.encode(), is_ours=lambda _: True)


def write_summary(path: Path, content: bytes, *, overwrite: bool = False) -> None:
    """A table or a picture of results that are stored anyway, so that it is worth no error."""
    try:
        write_file(path, content, overwrite=overwrite)
    except OccupiedError:
        warn(
            f"{path} is not brought up to date, as pata did not write it or it has changed since; "
            "move it or delete it, and run the same command again",
            StorageWarning,
        )


def remove_summary(path: Path) -> None:
    with suppress(OSError, OccupiedError):
        _require_replaceable(path, path, overwrite=False, is_ours=None)
        path.unlink()


@contextmanager
def _scratch(
    path: Path, overwrite: bool, is_ours: Recogniser | None
) -> Iterator[tuple[Path, Path]]:
    """An empty file beside the one that `path` leads to, and that one."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{uuid4().hex[:12]}"
    try:
        _require_replaceable(path, target, overwrite=overwrite, is_ours=is_ours)
        scratch.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield scratch, target
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def _require_replaceable(
    path: Path, target: Path, *, overwrite: bool, is_ours: Recogniser | None
) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise OccupiedError(f"cannot write {path}: it is a folder or a device, and not a file")
    if is_sqlite(target):
        raise OccupiedError(f"{path} is a study or another database, and is never overwritten")
    if overwrite:
        return
    remedy = "choose another name" + ", or pass --overwrite (overwrite=True)" * (is_ours is None)
    if not target.stat().st_mode & stat.S_IWUSR:
        raise OccupiedError(f"{path} is read-only, and is left as it is; {remedy}")
    if target.stat().st_size and not (is_ours or _is_noted)(target):
        raise OccupiedError(
            f"{path} is left as it is, as pata did not write it or it has changed since; {remedy}"
        )


def _is_noted(path: Path) -> bool:
    return _note(path.name, path) in _notes(path)


def _note(name: str, content: Path) -> bytes:
    with content.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return json.dumps({"format": _FORMAT, "name": name, "sha256": digest}).encode()


def _notes(path: Path) -> list[bytes]:
    try:
        return path.with_name(_NOTES).read_bytes().splitlines()
    except OSError:
        return []
