"""Reads an MJCF file, whatever its name ends in and however it was saved."""

import codecs
import hashlib
import re
from pathlib import Path
from typing import Any

import mujoco

from pata._errors import InputError
from pata._files import read_bytes
from pata.envs._simulate import captured_warnings

_INCLUDE = re.compile(r"""<include\s+file\s*=\s*["']([^"']+)""")


def read_spec(path: Path) -> Any:
    content = read_bytes(path)
    try:
        with captured_warnings():
            if content.startswith(b"PK\x03\x04"):  # a model zipped with its assets
                return mujoco.MjSpec.from_file(str(path))
            # MuJoCo takes only UTF-8 named .xml. Under this name it still finds the other files.
            name = f"{path}.xml"
            return mujoco.MjSpec.from_file(name, include={name: _text(content).encode()})
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read {path}: {' '.join(str(error).split())}") from None


def fingerprint(path: Path, extra: str) -> str:
    """It changes with the file, with any that it includes, and with `extra`."""
    digest, files = hashlib.sha256(extra.encode()), [path.resolve()]
    for file in files:
        digest.update(content := read_bytes(file))
        for name in _INCLUDE.findall(_text(content)):
            places = ((folder / name).resolve() for folder in (path.parent, file.parent))
            files += [p for p in dict.fromkeys(places) if p.is_file() and p not in files]
    return digest.hexdigest()[:16]


def _text(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeError:
        return content.decode("cp1252", errors="replace")
