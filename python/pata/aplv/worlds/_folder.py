"""Reads a user's folder of images."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pata.aplv.worlds._grid import Pixels
from pata.support import DataWarning, InputError, StorageError, warn

Classes = dict[str, list[Path]]
_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".ppm",
    ".pgm",
)
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_UNREAD = (".heic", ".heif", ".avif", ".jxl", ".jp2", ".svg", ".dng", ".cr2", ".nef", ".arw")
_TRAINING = ("train", "training")
_HELD_OUT = ("test", "testing", "val", "valid", "validation")  # The first one found is the test.
_TEST_SHARE = 0.2
_LEAST_CLASSES = 4


def list_classes(folder: Path) -> tuple[Classes, Classes]:
    """The files of the training classes and of the test classes, which share no name."""
    parts, whole = _sub_folders(folder), _classes(folder)
    named = [part for part in parts if part.name.lower() in (*_TRAINING, *_HELD_OUT)]
    splits = {part.name.lower(): _classes(part) for part in named}
    # Among enough other classes, "train" is the vehicle.
    is_class = len(named) == 1 and len(whole) >= _LEAST_CLASSES
    if is_class or not any(splits.values()):
        splits = {"train": whole}
    _require_readable(folder)
    train, test = (
        next((splits[name] for name in names if splits.get(name)), {})
        for names in (_TRAINING, _HELD_OUT)
    )
    if len(train) >= 2 and len(test) >= 2 and train.keys().isdisjoint(test):
        return train, test
    merged: Classes = {}
    for name, files in (item for split in splits.values() for item in split.items()):
        merged.setdefault(name, []).extend(files)
    if len(merged) < _LEAST_CLASSES:
        raise InputError(
            f"{folder} has {len(merged)} sub-folders with images; it needs one for each of at "
            "least four classes, as two are kept for the test"
        )
    if train and test:
        warn(
            f"the split in {folder} is not kept, as a test needs two or more classes that are not "
            "trained on, and training needs two; the classes are pooled and split afresh",
            DataWarning,
        )
    names = np.random.default_rng(0).permutation(sorted(merged)).tolist()
    held = max(round(_TEST_SHARE * len(names)), 2)
    return {n: merged[n] for n in sorted(names[held:])}, {
        n: merged[n] for n in sorted(names[:held])
    }


def _require_readable(folder: Path) -> None:
    """A camera's raw file beside its JPEG is the same image, so nothing is lost with it."""
    readable = {file.with_suffix("") for file in _files(folder, _SUFFIXES)}
    others = [file for file in _files(folder, _UNREAD) if file.parent != folder]
    if unread := [file for file in others if file.with_suffix("") not in readable]:
        raise InputError(
            f"images in the format of {unread[0]} cannot be read ({len(unread)} in all); "
            "convert them to JPEG or PNG, or move them out of the folder"
        )


def read_picture(file: Path, side: int) -> Pixels:
    """The middle square, upright and on white, as (side, side, 3)."""
    try:
        with Image.open(file, formats=_FORMATS) as opened:
            opened.draft(None, (4 * side, 4 * side))  # Decodes a large photo at a smaller scale.
            return _square(ImageOps.exif_transpose(opened), side)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file} cannot be read as an image: {error}") from None


def _square(picture: Image.Image, side: int) -> Pixels:
    if picture.mode.startswith(("I", "F")):  # Pillow would clip these at 255.
        levels = np.nan_to_num(np.asarray(picture, dtype=np.float64))
        top = next((top for top in (1, 255, 65535) if levels.max() <= top), levels.max())
        picture = Image.fromarray((255 * levels.clip(0) / top).round().astype(np.uint8))
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return np.asarray(ImageOps.fit(flat.convert("RGB"), (side, side)))


def shrink(pictures: Pixels, side: int) -> Pixels:
    return np.array([Image.fromarray(picture).resize((side, side)) for picture in pictures])


def _sub_folders(folder: Path) -> list[Path]:
    try:
        return sorted(part for part in folder.iterdir() if part.is_dir() and _is_shown(part.name))
    except OSError as error:
        raise StorageError(f"cannot read the folder {folder}: {error.strerror}") from None


def _classes(folder: Path) -> Classes:
    found = {part.name: _files(part, _SUFFIXES) for part in _sub_folders(folder)}
    return {name: files for name, files in found.items() if files}


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in suffixes
        and all(map(_is_shown, file.relative_to(folder).parts))
        and not file.is_dir()
    )


def _is_shown(name: str) -> bool:
    """Not one of the files that systems and archivers leave about."""
    return not name.startswith((".", "__MACOSX", "@eaDir", "$RECYCLE.BIN"))
