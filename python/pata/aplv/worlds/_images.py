"""Classes of images for the treasure hunt, split so that no test class is ever trained on."""

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pata.aplv.worlds._encoder import Encoder, as_encoder
from pata.aplv.worlds._folder import list_classes, read_picture, shrink
from pata.aplv.worlds._glyphs import draw_class
from pata.aplv.worlds._grid import TILE, Pixels
from pata.support import Array, InputError, as_path

_DRAWN_TRAIN, _DRAWN_TEST, _DRAWN_EACH = 1000, 100, 24
_MOST_FEATURES = 64
_MOST_IMAGES = 60  # of a class
_ENCODER_SIDE, _PIXEL_SIDE = 224, 16


class ImageClass(NamedTuple):
    name: str
    features: NDArray[np.float32]  # (images, F), within [-1, 1]
    pictures: Pixels  # (images, height, width) or (images, height, width, 3)


class Images:
    """Training and test classes for `Treasures`. Make them with one of the three class methods."""

    def __init__(self, train: Sequence[ImageClass], test: Sequence[ImageClass] = ()) -> None:
        for part in (train, test):
            if not (isinstance(part, list) and part and isinstance(part[0], ImageClass)):
                raise InputError("use Images.from_folder(path), Images.digits() or Images.drawn()")
        self._splits = {"train": list(train), "test": list(test)}

    @classmethod
    def digits(cls) -> "Images":
        """Trains on 1,000 drawn classes, and tests on scikit-learn's ten digits."""
        return cls(_drawn()[:_DRAWN_TRAIN], _digits())

    @classmethod
    def drawn(cls) -> "Images":
        """Trains on 1,000 classes of made-up handwritten signs, and tests on 100 more."""
        return cls(_drawn()[:_DRAWN_TRAIN], _drawn()[_DRAWN_TRAIN:])

    @classmethod
    def from_folder(
        cls,
        path: str | os.PathLike[str],
        *,
        encoder: str | os.PathLike[str] | Encoder | None = None,
    ) -> "Images":
        """One sub-folder a class; or `train`, `val` and `test` folders of such.

        Of each class, the first 60 images by name are read. Unless the folders give a test whose
        classes are not among the training ones, a fifth of the classes is held out.

        encoder: a Hugging Face model's name or folder, or a function from uint8 pictures,
            (n, 224, 224, 3), to features, (n, F). Without one, the features are pixels.
        """
        train, test = list_classes(as_path("path", path))
        encode = None if encoder is None else as_encoder(encoder)
        side = TILE if encode is None else _ENCODER_SIDE
        features, pictures = {}, {}
        for name, files in (train | test).items():
            full = np.array([read_picture(file, side) for file in files[:_MOST_IMAGES]])
            pictures[name] = shrink(full, TILE)
            raw = shrink(full, _PIXEL_SIDE) / 255 if encode is None else encode(full)
            features[name] = raw.reshape(len(full), -1)
        features = _compressed(features, list(train))
        classes = [
            [ImageClass(name, features[name].astype(np.float32), pictures[name]) for name in split]
            for split in (train, test)
        ]
        return cls(*classes)

    @property
    def classes(self) -> dict[str, list[str]]:
        """The names of the `"train"` and the `"test"` classes."""
        return {split: [kind.name for kind in kinds] for split, kinds in self._splits.items()}

    def __repr__(self) -> str:
        return "<Images: {} training and {} test classes>".format(*map(len, self._splits.values()))


def _compressed(features: dict[str, Array], train: list[str]) -> dict[str, Array]:
    """The training classes' principal components, scaled into [-1, 1]."""
    if len(widths := {part.shape[1] for part in features.values()}) > 1:
        raise InputError(
            f"the encoder gives {min(widths)} features for some pictures and {max(widths)} for "
            "others; it must always give as many"
        )
    known = np.concatenate([features[name] for name in train])
    centre = known.mean(axis=0)
    axes = np.linalg.svd(known - centre, full_matrices=False)[2][:_MOST_FEATURES].T
    if (scale := np.abs((known - centre) @ axes).max()) < 1e-12:
        raise InputError("all the training images have the same features")
    return {name: np.tanh((part - centre) @ axes / scale) for name, part in features.items()}


def _inked(name: str, ink: Array) -> ImageClass:
    features = ink.reshape(len(ink), -1).astype(np.float32)
    return ImageClass(name, features, (255 * (1 - ink)).astype(np.uint8))


@cache
def _drawn() -> list[ImageClass]:
    rng = np.random.default_rng(0)
    count = _DRAWN_TRAIN + _DRAWN_TEST
    return [_inked(f"sign {number}", draw_class(rng, _DRAWN_EACH)) for number in range(count)]


@cache
def _digits() -> list[ImageClass]:
    from sklearn.datasets import load_digits

    digits = load_digits()
    return [_inked(str(digit), digits.images[digits.target == digit] / 16) for digit in range(10)]
