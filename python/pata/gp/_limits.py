"""Sizes past which a call is refused at once, instead of exhausting memory or running for hours."""

from pata.support import InputError

EXACT_POINTS = 20_000
EXACT_BYTES = 8e9


def require_factorisable(what: str, points: int, outputs: int, advice: str) -> None:
    """Each output's packed Cholesky factor takes 4 n^2 bytes."""
    needed = 4.0 * points**2 * outputs
    if points > EXACT_POINTS or needed > EXACT_BYTES:
        raise InputError(
            f"{what} on {points:,} points would take {needed / 1e9:,.1f} GB; the limits are "
            f"{EXACT_POINTS:,} points and {EXACT_BYTES / 1e9:g} GB. {advice}"
        )
