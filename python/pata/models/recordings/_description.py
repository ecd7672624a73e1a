"""A family's equations in words."""

import numpy as np

from pata.models.recordings._system import Equations
from pata.models.recordings._terms import Atom, Curve
from pata.tasks import Layout

_CURVES = {
    Curve.SINE: "a sine of {}",
    Curve.TANH: "tanh({})",
    Curve.SIGNED_SQUARE: "{0} |{0}|",
    Curve.BUMP: "a bump in {}",
}


def equations_in_words(equations: Equations, layout: Layout) -> list[str]:
    """The terms of each row, without their weights, which differ between the systems."""
    structure, (controls, readings) = equations.structure, layout.titles
    rates = [f"d{name}/dt" for name, has in zip(readings, structure.has_rate, strict=True) if has]
    states = [*readings, *rates, *(f"lag {n + 1}" for n in range(len(structure.lag_rates)))]

    def factor(atom: Atom) -> str:
        variables = " and ".join([*controls, *states][index] for index, _ in atom.ridge)
        return _CURVES.get(Curve(atom.curve), "{}").format(variables or "a constant")

    lines = []
    rows = [f"The reading {name} also follows" for name in readings]
    for row, subject in enumerate([*rows, *(f"The rate of {name} follows" for name in states)]):
        terms = (t for t in (*equations.terms, *structure.fixed[0]) if t.row == row and t.atoms)
        names = dict.fromkeys(" times ".join(map(factor, t.atoms)) for t in terms if not t.is_gain)
        lines += [f"  {subject}: {', '.join(names)}."] * bool(names)
    noise = np.sqrt(equations.reading_noise) * structure.units.scales
    sds = ", ".join(f"{sd:.3g} in {name}" for name, sd in zip(readings, noise, strict=True))
    delay = [f"The controls act after a delay of {equations.delay.time:.3g}."] * bool(controls)
    return [*lines, *delay, f"The noise has a standard deviation of {sds}."]
