"""Which model learns a family. Each loads on first use, as some need PyTorch."""

from importlib import import_module

from pata.models.core._protocol import FamilyPosterior
from pata.models.core._settings import ModelSettings
from pata.support import InputError
from pata.tasks import Layout, OutcomeKind, RecordingKind, SamplesKind, TrajectoryKind

LATENT = "latent"
# By the name that a file has for them, which is that of their package.
_CLASSES = {
    LATENT: "LatentFamily",
    "curves": "CurveFamily",
    "outcomes": "OutcomeFamily",
    "recordings": "RecordingFamily",
}
_OF_KIND = {
    OutcomeKind: "outcomes",
    SamplesKind: "curves",
    TrajectoryKind: LATENT,
    RecordingKind: "recordings",
}


def family_class(name: str) -> type[FamilyPosterior]:
    member = _CLASSES[name]
    return getattr(import_module(f"pata.models.{name}._family"), member)


def name_of(posterior: FamilyPosterior) -> str:
    return next(name for name, member in _CLASSES.items() if member == type(posterior).__name__)


def chosen_model(layout: Layout, settings: ModelSettings) -> str:
    name = _OF_KIND[layout.kind]
    if name != "recordings":
        for setting in ("hidden_states", "delay", "noise"):
            if getattr(settings, setting) is not None:
                raise InputError(f"{setting} has an effect only on recordings")
    return LATENT if name == "curves" and settings.shapes_latent_gp else name
