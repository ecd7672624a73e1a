"""Which class learns a family. Each loads on first use, as some need PyTorch."""

from importlib import import_module

from pata.models.core._posterior import FamilyModel
from pata.models.core._settings import ModelSettings
from pata.support import InputError
from pata.tasks import Layout, OutcomeKind, RecordingKind, SamplesKind, TrajectoryKind

# By the name that a file has for them.
_CLASSES = {
    "latent": ("latent._family", "LatentFamily"),
    "curves": ("curves._family", "CurveFamily"),
    "outcomes": ("outcomes._family", "OutcomeFamily"),
    "recordings": ("recordings._family", "RecordingFamily"),
}
_OF_KIND = {
    OutcomeKind: "outcomes",
    SamplesKind: "curves",
    TrajectoryKind: "latent",
    RecordingKind: "recordings",
}


def family_class(name: str) -> type[FamilyModel]:
    module, member = _CLASSES[name]
    return getattr(import_module(f"pata.models.{module}"), member)


def family_class_for(layout: Layout, settings: ModelSettings) -> type[FamilyModel]:
    name = _OF_KIND[layout.kind]
    if name != "recordings":
        for setting in ("hidden_states", "delay", "noise"):
            if getattr(settings, setting) is not None:
                raise InputError(f"{setting} has an effect only on recordings")
    return family_class("latent" if name == "curves" and settings.shapes_latent_gp else name)
