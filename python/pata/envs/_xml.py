"""Reads an MJCF file, whatever its name ends in and however it was saved."""

import hashlib
import re
from pathlib import Path
from typing import Any

import mujoco

from pata.envs._simulate import captured_warnings
from pata.support import InputError, decode, read_bytes

_ZIP = b"PK\x03\x04"  # a model zipped with its assets
_INCLUDE = re.compile(r"""<include\s+file\s*=\s*["']([^"']+)""")


def read_spec(path: Path) -> Any:
    content = read_bytes(path)
    try:
        with captured_warnings():
            if content.startswith(_ZIP):
                return mujoco.MjSpec.from_file(str(path))
            # MuJoCo takes only UTF-8 named .xml. Under this name it still finds the other files.
            name = f"{path}.xml"
            text = decode(path, content, save_as="UTF-8")
            return mujoco.MjSpec.from_file(name, include={name: text.encode()})
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read {path}: {' '.join(str(error).split())}") from None


def fingerprint(path: Path, extra: str) -> str:
    """It changes with the file, with any that it includes, and with `extra`."""
    digest, files = hashlib.sha256(extra.encode()), [path.resolve()]
    for file in files:
        digest.update(content := read_bytes(file))
        text = "" if content.startswith(_ZIP) else decode(file, content, save_as="UTF-8")
        for name in _INCLUDE.findall(text):
            places = ((folder / name).resolve() for folder in (path.parent, file.parent))
            files += [p for p in dict.fromkeys(places) if p.is_file() and p not in files]
    return digest.hexdigest()[:16]
