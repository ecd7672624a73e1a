"""A family's equations in words."""

from collections.abc import Sequence

from pata.models.recordings.terms._library import Atom, Curve, Structure, Term
from pata.tasks import Layout

_CURVES = {
    Curve.SINE: "a sine of {}",
    Curve.TANH: "tanh({})",
    Curve.SIGNED_SQUARE: "{0} |{0}|",
    Curve.BUMP: "a bump in {}",
}


def terms_in_words(structure: Structure, learned: Sequence[Term], layout: Layout) -> list[str]:
    """The terms of each row, without their weights, which differ between the systems."""
    controls, readings = layout.titles
    rates = [f"d{name}/dt" for name, has in zip(readings, structure.has_rate, strict=True) if has]
    states = [*readings, *rates, *(f"lag {n + 1}" for n in range(len(structure.lag_rates)))]

    def factor(atom: Atom) -> str:
        variables = " and ".join([*controls, *states][index] for index, _ in atom.ridge)
        return _CURVES.get(Curve(atom.curve), "{}").format(variables or "a constant")

    lines = ["They are differential equations, with these terms:"]
    rows = [f"The reading {name} also follows" for name in readings]
    for row, subject in enumerate([*rows, *(f"The rate of {name} follows" for name in states)]):
        terms = (t for t in (*learned, *structure.fixed[0]) if t.row == row and t.atoms)
        names = dict.fromkeys(" times ".join(map(factor, t.atoms)) for t in terms if not t.is_gain)
        lines += [f"  {subject}: {', '.join(names)}."] * bool(names)
    return lines
