"""A fitted `MetaGP` as bytes, field by field. docs/formats.md describes the format."""

from pathlib import Path

from pata.models._covariance import Covariance, KernelPrior, TermPrior
from pata.models._embedding import Embedding
from pata.models._logarithms import Logarithms
from pata.models._optimiser import Values
from pata.models._posterior import ExactBasis, FittedGP, Gaussian, LatentGP, SparseBasis
from pata.models._scaling import Scaling
from pata.models._settings import ModelSettings
from pata.support import Fields, Record, decoding, pack, read_model
from pata.tasks import layout_record, read_layout, read_schema, schema_record

FORMAT = 2
KIND = "MetaGP"
# Without the device, so that a file opens on any machine.
SETTINGS = Fields(
    ModelSettings,
    "latent_dim prior inference inducing_points shared_kernel train_steps adapt_steps batch_size "
    "learning_rate seed log_inputs log_outputs",
)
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


def to_bytes(settings: ModelSettings, fitted: FittedGP) -> bytes:
    covariance, basis = fitted.gp.covariance, fitted.gp.basis
    header: Record = {
        "kind": KIND,
        "format": FORMAT,
        "settings": SETTINGS.write(settings),
        "layout": layout_record(fitted.scaling.layout),
        "parameters": None if fitted.schema is None else schema_record(fitted.schema),
        "terms": [_TERM.write(term) for term in covariance.prior.terms],
        "length_spread": covariance.prior.length_spread,
        "noise": covariance.prior.noise,
        "uses_free": covariance.uses_free,
        "has_gains": covariance.has_gains,
        "has_persistent_errors": fitted.has_persistent_errors,
        "unit_vectors": fitted.scaling.unit_vectors,
    }
    arrays = _SCALING.write(fitted.scaling) | _VALUES.write(fitted.values) | _FIT.write(fitted)
    arrays |= (_EXACT if isinstance(basis, ExactBasis) else _SPARSE).write(basis)
    arrays |= _EMBEDDINGS.write(fitted.embeddings)
    return pack(header, arrays | {"embedding.is_ordered": covariance.embedding.is_ordered})


def from_bytes(content: bytes, path: Path) -> tuple[ModelSettings, FittedGP]:
    header, arrays = read_model(content, path, KIND, FORMAT)
    with decoding(path, "model"):
        settings, embeddings = SETTINGS.read(header["settings"]), _EMBEDDINGS.read(arrays)
        scaling = _SCALING.read(
            arrays,
            layout=read_layout(header["layout"]),
            logarithms=Logarithms(settings.log_inputs, settings.log_outputs),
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
        return settings, _FIT.read(
            arrays,
            scaling=scaling,
            schema=None if header["parameters"] is None else read_schema(header["parameters"]),
            values=values,
            gp=LatentGP.build(covariance, values, basis),
            embeddings=embeddings,
            has_persistent_errors=header.get("has_persistent_errors", False),
        )
