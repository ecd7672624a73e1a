"""Which class learns a family. Each loads on first use, as some need PyTorch."""

from importlib import import_module

from pata.models._family_model import FamilyModel
from pata.models._settings import ModelSettings
from pata.tasks import Layout, SamplesKind, TrajectoryKind

# By the name that a file has for them.
_CLASSES = {
    "latent": ("_latent_family", "LatentFamily"),
    "curves": ("curves._family", "CurveFamily"),
}
_OF_KIND = {SamplesKind: "curves", TrajectoryKind: "latent"}


def family_class(name: str) -> type[FamilyModel]:
    module, member = _CLASSES[name]
    return getattr(import_module(f"pata.models.{module}"), member)


def family_class_for(layout: Layout, settings: ModelSettings) -> type[FamilyModel]:
    return family_class("latent" if settings.shapes_latent_gp else _OF_KIND[layout.kind])
