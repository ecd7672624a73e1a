"""Pretrained image encoders."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from pata.aplv._training import acting_mode
from pata.aplv.worlds._grid import Pixels
from pata.support import Array, InputError, as_array, missing_extra

Encoder = Callable[[Pixels], Any]
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BATCH = 16


def as_encoder(encoder: str | os.PathLike[str] | Encoder) -> Callable[[Pixels], Array]:
    encode = _pretrained(os.fspath(encoder)) if isinstance(encoder, str | os.PathLike) else encoder
    if not callable(encode):
        raise InputError(f"encoder is {encoder!r}; it must be a model's name or a function")

    def checked(pictures: Pixels) -> Array:
        try:
            with torch.no_grad():
                result = encode(pictures)
        except (AttributeError, TypeError, RuntimeError) as error:
            raise InputError(
                f"the encoder fails on a NumPy array of uint8 and shape {pictures.shape}: {error}"
            ) from error
        features = as_array("the encoder's result", result)
        if features.ndim < 2 or features.size == 0 or len(features) != len(pictures):
            raise InputError(
                f"the encoder's result has shape {features.shape}; it must be ({len(pictures)}, F)"
            )
        return features.copy()  # It may be the encoder's own buffer.

    return checked


def _pretrained(name: str) -> Encoder:
    """Takes safetensors weights only, and runs no code of the model's: nothing is unpickled."""
    try:
        from transformers import AutoModel, ImageProcessingMixin
    except ImportError:
        raise missing_extra("a pretrained encoder", "encoder") from None
    try:
        with torch.device("cpu"):
            model = AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
        preparation = ImageProcessingMixin.get_image_processor_dict(name)[0]
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"the encoder {name!r} cannot be loaded: {error}") from None
    mean = np.array(preparation.get("image_mean", _IMAGENET_MEAN), np.float32)
    spread = np.array(preparation.get("image_std", _IMAGENET_SPREAD), np.float32)
    model = getattr(model, "vision_model", model).float().eval()

    def encode(pictures: Pixels) -> Any:
        pixels = torch.from_numpy((pictures / np.float32(255) - mean) / spread).permute(0, 3, 1, 2)
        try:
            with acting_mode(), torch.device("cpu"):
                hidden = torch.cat([model(pixel_values=part)[0] for part in pixels.split(_BATCH)])
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"the encoder {name!r} fails on 224 x 224 pictures: {error}") from None
        # A convolutional network gives maps, and a transformer its class token first.
        return (hidden.mean(dim=(2, 3)) if hidden.ndim == 4 else hidden[:, 0]).numpy()

    return encode
