"""Reads a user's folder of images."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pata._errors import InputError, StorageError
from pata.aplv.worlds._grid import Pixels

Classes = dict[str, list[Path]]
_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_SPLITS = ("train", "val", "valid", "validation", "test")
_TEST_SHARE = 0.2


def list_classes(folder: Path) -> tuple[Classes, Classes]:
    """The files of the training classes and of the test classes, which share no name."""
    parts = _sub_folders(folder)
    splits = {part.name.lower(): _classes(part) for part in parts if part.name.lower() in _SPLITS}
    if not any(splits.values()):
        splits = {"train": _classes(folder)}
    train, test = splits.get("train", {}), splits.get("test", {})
    if len(train) >= 2 and len(test) >= 2 and train.keys().isdisjoint(test):
        return train, test
    merged: Classes = {}
    for name, files in (item for split in splits.values() for item in split.items()):
        merged.setdefault(name, []).extend(files)
    if len(merged) < 4:
        raise InputError(
            f"{folder} has {len(merged)} sub-folders with images; it needs one for each of at "
            "least four classes, as two are kept for the test"
        )
    names = np.random.default_rng(0).permutation(sorted(merged)).tolist()
    held = max(round(_TEST_SHARE * len(names)), 2)
    return {n: merged[n] for n in sorted(names[held:])}, {
        n: merged[n] for n in sorted(names[:held])
    }


def read_picture(file: Path, side: int) -> Pixels:
    """The middle square, upright and on white, as (side, side, 3)."""
    try:
        with Image.open(file, formats=_FORMATS) as opened:
            picture = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file} cannot be read as an image: {error}") from None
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
    found = {
        part.name: sorted(
            file
            for file in part.rglob("*")
            if file.suffix.lower() in _SUFFIXES
            and all(map(_is_shown, file.relative_to(part).parts))
        )
        for part in _sub_folders(folder)
    }
    return {name: files for name, files in found.items() if files}


def _is_shown(name: str) -> bool:
    """Not one of the files that systems and archivers leave about."""
    return not name.startswith((".", "__MACOSX"))
