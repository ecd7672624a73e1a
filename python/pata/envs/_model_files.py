"""The files that make up a MuJoCo model: to notice an edit, and to send them to a worker."""

import hashlib
import html
import itertools
import os
import re
from pathlib import Path
from typing import NamedTuple

from pata.support import decode, make_folder, read_bytes

ZIP = b"PK\x03\x04"  # a model zipped with its assets
_INCLUDE = re.compile(r"""<include\s+file\s*=\s*["']([^"']+)""")
_FILE = re.compile(r"""\sfile(?:up|down|left|right|front|back)?\s*=\s*["']([^"']+)""")
_FOLDER = re.compile(r"""\s(?:mesh|texture|asset)dir\s*=\s*["']([^"']+)""")


class ModelFiles(NamedTuple):
    """The contents by absolute path. The first is the model's own file."""

    included: dict[str, bytes]
    assets: dict[str, bytes]  # meshes, textures, attached models and what those need

    @classmethod
    def read(cls, path: Path) -> "ModelFiles":
        main = path.resolve()
        contents, included = {main: read_bytes(main)}, [main]
        for file in included:
            for name in _INCLUDE.findall(_text(file, contents[file])):
                for place in ((folder / name).resolve() for folder in (path.parent, file.parent)):
                    if place.is_file() and place not in contents:
                        contents[place] = read_bytes(place)
                        included.append(place)
        # Which folder applies to which file is MuJoCo's affair, so every reading of a name counts.
        models, count = list(included), 0
        while count < len(models):
            count, text = len(models), "\n".join(_text(file, contents[file]) for file in models)
            names = {html.unescape(name) for name in _FILE.findall(text)}
            names |= {Path(name).name for name in names if "strippath" in text}
            homes, folders = {file.parent for file in models}, {"", *_FOLDER.findall(text)}
            for parts in itertools.product(sorted(homes), sorted(folders), sorted(names)):
                if os.path.isfile(place := Path(*parts).resolve()) and place not in contents:  # noqa: PTH113
                    contents[place] = read_bytes(place)
                    models += [place] * (place.suffix.lower() in (".xml", ".mjcf", ".urdf"))
        own = {str(file): contents.pop(file) for file in included}
        return cls(own, {str(file): content for file, content in contents.items()})

    def identity(self, extra: str) -> dict[str, str]:
        """Digests that change with any of the files, and with `extra`."""
        digests = {"mjcf_sha256": _digest([extra.encode(), *self.included.values()])}
        if self.assets:
            digests["mjcf_assets_sha256"] = _digest(sorted(self.assets.values()))
        return digests

    def write(self, folder: Path) -> Path:
        """Copies them into a folder, in the same places relative to each other."""
        files = self.included | self.assets
        places = [folder.joinpath(*re.split(r"[\\/:]+", name)) for name in files]
        for place, content in zip(places, files.values(), strict=True):
            make_folder(place.parent)
            place.write_bytes(content)
        return places[0]


def _text(path: Path, content: bytes) -> str:
    return "" if content.startswith(ZIP) else decode(path, content, save_as="UTF-8")


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
