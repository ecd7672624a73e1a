"""A fitted model as bytes. docs/formats.md describes the format."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pata._archive import decoding, pack, read_model
from pata.models._coding import Coding
from pata.models._covariance import Covariance, Family, Term
from pata.models._embedding import Embedding
from pata.models._fitted import ExactBasis, Fitted, Gaussian, SparseBasis, Surface
from pata.models._settings import ModelSettings
from pata.tasks._data import Layout
from pata.tasks._records import read_schema, schema_record

FORMAT = 1
KIND = "MetaGP"


def settings_record(settings: ModelSettings) -> dict[str, Any]:
    """Without the device, so that a file opens on any machine."""
    return {name: value for name, value in asdict(settings).items() if name != "device"}


def to_bytes(settings: ModelSettings, fitted: Fitted) -> bytes:
    covariance = fitted.surface.covariance
    header = {
        "kind": KIND,
        "format": FORMAT,
        "settings": settings_record(settings),
        "layout": asdict(fitted.coding.layout),
        "parameters": None if fitted.schema is None else schema_record(fitted.schema),
        "terms": [term._asdict() for term in covariance.family.terms],
        "length_spread": covariance.family.length_spread,
        "noise": covariance.family.noise,
        "uses_free": covariance.uses_free,
        "has_gains": covariance.has_gains,
    }
    groups = {
        "coding": {name: part for name, part in vars(fitted.coding).items() if name != "layout"},
        "values": fitted.values,
        "basis": vars(fitted.surface.basis),
        "embeddings": fitted.embeddings._asdict(),
        "embedding": {"is_ordered": covariance.embedding.is_ordered},
        "fit": {n: getattr(fitted, n) for n in ("features", "residual_variances", "task_errors")},
    }
    return pack(
        header, {f"{g}.{name}": a for g, group in groups.items() for name, a in group.items()}
    )


def from_bytes(content: bytes, path: Path) -> tuple[ModelSettings, Fitted]:
    header, arrays = read_model(content, path, KIND, FORMAT)
    with decoding(path, "model"):
        groups: dict[str, dict[str, Any]] = {}
        for key, array in arrays.items():
            group, name = key.split(".")
            groups.setdefault(group, {})[name] = array
        settings = ModelSettings(**header["settings"], device="cpu")
        layout = Layout(**header["layout"] | {"angles": tuple(header["layout"]["angles"])})
        coding, embeddings = Coding(layout, **groups["coding"]), Gaussian(**groups["embeddings"])
        covariance = Covariance(
            Family(
                tuple(Term(**term) for term in header["terms"]),
                header["length_spread"],
                header["noise"],
            ),
            inputs=len(coding.x_scale),
            outputs=layout.outputs,
            embedding=Embedding(groups["embedding"]["is_ordered"], embeddings.mean.shape[1]),
            is_shared=settings.shared_kernel,
            uses_free=header["uses_free"],
            has_gains=header.get("has_gains", False),
        )
        kind = ExactBasis if "targets" in groups["basis"] else SparseBasis
        return settings, Fitted(
            coding=coding,
            schema=None if header["parameters"] is None else read_schema(header["parameters"]),
            values=groups["values"],
            surface=Surface.build(covariance, groups["values"], kind(**groups["basis"])),
            embeddings=embeddings,
            **groups["fit"],
        )
