"""Reads an MJCF file, whatever its name ends in and however it was saved."""

from pathlib import Path
from typing import Any

from pata.envs._model_files import ZIP
from pata.envs._mujoco import captured_warnings, mujoco
from pata.support import InputError, decode, read_bytes


def read_spec(path: Path) -> Any:
    content = read_bytes(path)
    try:
        with captured_warnings():
            if content.startswith(ZIP):
                return mujoco.MjSpec.from_file(str(path))
            # MuJoCo takes only UTF-8 named .xml. Under this name it still finds the other files.
            name = f"{path}.xml"
            text = decode(path, content, save_as="UTF-8")
            return mujoco.MjSpec.from_file(name, include={name: text.encode()})
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read {path}: {' '.join(str(error).split())}") from None
