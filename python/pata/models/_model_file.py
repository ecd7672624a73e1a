"""A fitted `MetaGP` as bytes. docs/formats.md describes the format."""

from pathlib import Path

from pata.models._migration import (
    REFITTED,
    refitted,
    with_one_listed_model,
    with_recordings_upgraded,
)
from pata.models._registry import LATENT, family_class, name_of
from pata.models.core._protocol import FamilyPosterior, Stored
from pata.models.core._settings import ModelSettings
from pata.support import Fields, StorageWarning, decoding, pack, read_model, warn

FORMAT = 3
KIND = "MetaGP"

# Without the device, so that a file opens on any machine.
SETTINGS = Fields(
    ModelSettings,
    "latent_dim prior inference inducing_points shared_kernel train_steps adapt_steps batch_size "
    "learning_rate seed log_inputs log_outputs hidden_states delay noise output_bounds",
)


def to_bytes(settings: ModelSettings, fitted: FamilyPosterior) -> bytes:
    header, arrays = fitted.stored()
    common = {"kind": KIND, "format": FORMAT, "settings": SETTINGS.write(settings)}
    return pack(common | header | {"family": name_of(fitted)}, arrays)


def unpacked(content: bytes, path: Path) -> Stored:
    header, arrays = read_model(content, path, KIND, FORMAT)
    return {"family": LATENT} | header, arrays  # Format 1 knew no other.


def restored(stored: Stored, path: Path) -> tuple[ModelSettings, FamilyPosterior]:
    header, arrays = stored
    with decoding(path, "model"):
        settings, name = SETTINGS.read(header["settings"]), header["family"]
        if header["format"] < FORMAT and name in REFITTED:
            fitted = refitted(settings, header, arrays)
            warn(
                f"{path} holds a model of {fitted.title} from pata 0.1, so its data was fitted "
                "again, and predictions differ a little; save it to keep the new fit",
                StorageWarning,
            )
            return settings, fitted
        if header["format"] < FORMAT and name == "recordings":
            header, arrays = with_recordings_upgraded(header, arrays)
        if name == "recordings" and "models" not in header:
            header, arrays = with_one_listed_model(header, arrays)
        return settings, family_class(name).restore(settings, (header, arrays))
