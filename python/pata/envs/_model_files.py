"""The files that make up a MuJoCo model: to notice an edit, and to send them to a worker."""

import hashlib
import itertools
import os
import re
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from pata.support import decode, make_folder, read_bytes

ZIP = b"PK\x03\x04"  # a model zipped with its assets
_FILES = {f"file{side}" for side in ("", "up", "down", "left", "right", "front", "back")}
_FOLDERS = {"meshdir", "texturedir", "assetdir"}


class _Attributes(HTMLParser):
    """Each one's (tag, name, value). MuJoCo takes XML that a strict parser would refuse."""

    def __init__(self, path: Path, content: bytes) -> None:
        super().__init__()
        self.found: list[tuple[str, str, str]] = []
        self.feed("" if content.startswith(ZIP) else decode(path, content, save_as="UTF-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [(tag, name, value) for name, value in attrs if value]


class ModelFiles(NamedTuple):
    """The contents by absolute path. The first is the model's own file."""

    included: dict[str, bytes]
    assets: dict[str, bytes]  # meshes, textures, attached models and what those need

    @classmethod
    def read(cls, path: Path) -> "ModelFiles":
        main = path.resolve()
        contents, included = {main: read_bytes(main)}, [main]
        for file in included:
            found = _Attributes(file, contents[file]).found
            for name in (value for *key, value in found if key == ["include", "file"]):
                for place in ((folder / name).resolve() for folder in (path.parent, file.parent)):
                    if place.is_file() and place not in contents:
                        contents[place] = read_bytes(place)
                        included.append(place)
        # Which folder applies to which file is MuJoCo's affair, so every reading of a name counts.
        models, count = list(included), 0
        while count < len(models):
            count = len(models)
            found = [own for file in models for own in _Attributes(file, contents[file]).found]
            names = {value for _, key, value in found if key in _FILES}
            if any(key == "strippath" for _, key, _ in found):
                names |= {Path(name).name for name in names}
            homes = {file.parent for file in models}
            folders = {"", *(value for _, key, value in found if key in _FOLDERS)}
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


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
