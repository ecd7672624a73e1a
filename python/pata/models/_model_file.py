"""A fitted `MetaGP` as bytes. docs/formats.md describes the format."""

from pathlib import Path

from pata.models._registry import family_class
from pata.models.core._posterior import FamilyModel
from pata.models.core._settings import ModelSettings
from pata.support import Fields, decoding, pack, read_model

FORMAT = 2
KIND = "MetaGP"
# Without the device, so that a file opens on any machine.
SETTINGS = Fields(
    ModelSettings,
    "latent_dim prior inference inducing_points shared_kernel train_steps adapt_steps batch_size "
    "learning_rate seed log_inputs log_outputs hidden_states delay noise",
)


def to_bytes(settings: ModelSettings, fitted: FamilyModel, *, is_cache: bool = False) -> bytes:
    header, arrays = fitted.stored(is_cache=is_cache)
    common = {"kind": KIND, "format": FORMAT, "settings": SETTINGS.write(settings)}
    return pack(common | header, arrays)


def from_bytes(content: bytes, path: Path) -> tuple[ModelSettings, FamilyModel]:
    header, arrays = read_model(content, path, KIND, FORMAT)
    with decoding(path, "model"):
        settings = SETTINGS.read(header["settings"])
        return settings, family_class(header.get("family", "latent")).restore(
            settings, (header, arrays)
        )
