"""A latent GP as a file holds it. docs/formats.md describes the format."""

from typing import Any

from pata.models.core._blocks import Values
from pata.models.core._protocol import Stored
from pata.models.core._scaling import Scaling
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian
from pata.models.latent._covariance import Covariance, KernelPrior, TermPrior
from pata.models.latent._embedding import Embedding
from pata.models.latent._gp import ExactBasis, FittedGP, LatentGP, SparseBasis
from pata.support import Fields, Record
from pata.tasks import layout_record, read_layout, read_schema, schema_record

_TERM = Fields(TermPrior, "variance x_length h_length is_per_task")
_SCALING = Fields(Scaling, "x_offset x_scale y_offset y_scale", prefix="coding.")
_EXACT = Fields(ExactBasis, "points targets", prefix="basis.")
_SPARSE = Fields(SparseBasis, "points jitter means precisions", prefix="basis.")
_EMBEDDINGS = Fields(Gaussian, "mean covariance", prefix="embeddings.")
_FIT = Fields(FittedGP, "features residual_variances task_errors", prefix="fit.")
_VALUES: Fields[Values] = Fields(
    dict,
    "log_lengthscales log_variances log_noise log_relevances input_gains output_gains bends "
    "projection residuals",
    prefix="values.",
)


def latent_record(fitted: FittedGP) -> Stored:
    covariance, basis = fitted.gp.covariance, fitted.gp.basis
    header: Record = {
        "layout": layout_record(fitted.scaling.layout),
        "parameters": None if fitted.schema is None else schema_record(fitted.schema),
        "terms": [_TERM.write(term) for term in covariance.prior.terms],
        "length_spread": covariance.prior.length_spread,
        "noise": covariance.prior.noise,
        "uses_free": covariance.uses_free,
        "has_gains": covariance.has_gains,
        "latent_floors": fitted.scaling.logarithms.floors,
        "unit_vectors": fitted.scaling.unit_vectors,
    }
    arrays = _SCALING.write(fitted.scaling) | _VALUES.write(fitted.values) | _FIT.write(fitted)
    arrays |= (_EXACT if isinstance(basis, ExactBasis) else _SPARSE).write(basis)
    arrays |= _EMBEDDINGS.write(fitted.embeddings)
    return header, arrays | {"embedding.is_ordered": covariance.embedding.is_ordered}


def read_latent(settings: ModelSettings, header: Record, arrays: dict[str, Any]) -> FittedGP:
    embeddings = _EMBEDDINGS.read(arrays)
    scaling = _SCALING.read(
        arrays,
        layout=read_layout(header["layout"]),
        logarithms=settings.logarithms._replace(floors=tuple(header.get("latent_floors", ()))),
        unit_vectors=tuple(map(tuple, header.get("unit_vectors", ()))),
    )
    terms = tuple(map(_TERM.read, header["terms"]))
    covariance = Covariance(
        KernelPrior(terms, header["length_spread"], header["noise"]),
        inputs=len(scaling.x_scale),
        outputs=scaling.layout.outputs,
        embedding=Embedding(arrays["embedding.is_ordered"], embeddings.mean.shape[1]),
        is_shared=settings.shared_kernel,
        uses_free=header["uses_free"],
        has_gains=header.get("has_gains", False),
    )
    values = _VALUES.read(arrays)
    basis = _EXACT.read(arrays) if "basis.targets" in arrays else _SPARSE.read(arrays)
    return _FIT.read(
        arrays,
        scaling=scaling,
        schema=None if header["parameters"] is None else read_schema(header["parameters"]),
        values=values,
        gp=LatentGP.build(covariance, values, basis),
        embeddings=embeddings,
    )
