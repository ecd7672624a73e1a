"""Other libraries' GPs, output by output, and how they become one posterior of the core."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from pata.gp import _native
from pata.gp._kernel import Kernels, ProductKernels
from pata.gp._limits import require_factorisable
from pata.support import Array, InputError

MATERN_SHAPES = {0.5: "matern12", 1.5: "matern32", 2.5: "matern52", np.inf: "se"}
_UNSEEN = 1e40  # times an output's variance: the noise of a point that only others were given


class Term(NamedTuple):
    """A variance times a product of shapes, each with its inverse lengthscales."""

    variance: float
    factors: tuple[tuple[str, Array], ...] = ()


class ForeignOutput(NamedTuple):
    """In the units of queries and predictions."""

    terms: list[Term]
    x: Array
    y: Array  # less the offset
    noises: Array  # of each point
    offset: float
    white: float = 0.0  # what the original adds to each predicted variance


def multiplied(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    return [Term(a.variance * b.variance, a.factors + b.factors) for a in left for b in right]


def refuse(part: str, name: str, wanted: str) -> NoReturn:
    raise InputError(f"a Posterior cannot represent the {part} {name}; it takes {wanted}")


def is_kind_of(model: Any, name: str) -> bool:
    """By name, so that the other library need not be imported."""
    return any(kind.__name__ == name for kind in type(model).__mro__)


def require_own_method(model: Any, method: str, packages: tuple[str, ...], library: str) -> None:
    """Another may compute anything, and differ only where no probe looks."""
    if getattr(getattr(model, method), "__module__", "").partition(".")[0] not in packages:
        refuse(f"{method} method of", type(model).__name__, f"{library}'s own")


def joined(outputs: Sequence[ForeignOutput]) -> Any:
    """A point that is added later has its output's mean noise."""
    if len({own.x.shape[1] for own in outputs}) > 1:
        raise InputError(
            "the models have different numbers of inputs, so they make no one Posterior"
        )
    x, places = outputs[0].x, []
    for own in outputs:
        is_shared = own.x.shape == outputs[0].x.shape and np.allclose(own.x, outputs[0].x, 1e-13, 0)
        places.append(np.arange(len(own.x)) + len(x) * (not is_shared))
        x = x if is_shared else np.concatenate([x, own.x])
    require_factorisable("exact inference", len(x), len(outputs), "Use a subset of the rows.")
    y, noises = np.zeros((2, len(x), len(outputs)))
    for column, (own, rows) in enumerate(zip(outputs, places, strict=True)):
        noises[:, column] = _UNSEEN * sum(term.variance for term in own.terms)
        y[rows, column], noises[rows, column] = own.y, own.noises
    return _native.core.Posterior.exact(_kernels(outputs, x.shape[1]).native(), x, y, noises)


def _kernels(outputs: Sequence[ForeignOutput], inputs: int) -> Kernels | ProductKernels:
    """Each output has a slot for every form of term, with no variance if it lacks that one."""
    slots: dict[tuple[tuple[str, ...], int], dict[int, Term]] = {}
    for column, own in enumerate(outputs):
        forms = [tuple(shape for shape, _ in term.factors) for term in own.terms]
        for index, (form, term) in enumerate(zip(forms, own.terms, strict=True)):
            slots.setdefault((form, forms[:index].count(form)), {})[column] = term
    shapes = [shape for form, _ in slots for shape in form]
    ends = np.cumsum([len(form) for form, _ in slots]).tolist()
    spans = [range(end - len(form), end) for (form, _), end in zip(slots, ends, strict=True)]
    variances, inverse = (
        np.zeros((len(outputs), len(slots))),
        np.zeros((len(outputs), len(shapes), inputs)),
    )
    for slot, (span, terms) in enumerate(zip(spans, slots.values(), strict=True)):
        for column, term in terms.items():
            variances[column, slot] = term.variance
            inverse[column, span] = np.reshape([scales for _, scales in term.factors], (-1, inputs))
    noises = np.array([own.noises.mean() for own in outputs])
    if set(shapes) <= {"se"}:  # These have the quickest path, and exact moments.
        merged = [np.linalg.norm(inverse[:, span], axis=1) for span in spans]
        return Kernels(variances, np.stack(merged, axis=1), noises)
    return ProductKernels(variances, inverse, noises, shapes, [*map(set, spans)])
