"""Bounds what a fit to long logs costs."""

from collections.abc import Sequence

import numpy as np

from pata.models.recordings._units import Run
from pata.support import spread_rows

SEARCH_NODES = 12_000  # Candidates are fitted to so many until they have earned a weight.
MOST_NODES = 120_000
_PIECE, _LEAST_PIECE = 3000, 100
_PIECES = 8


def sampled(runs: Sequence[Sequence[Run]], nodes: int) -> Sequence[Sequence[Run]]:
    """Stretches from all over each system's runs, with about so many nodes in all."""
    if sum(len(run.steps) for own in runs for run in own) <= nodes:
        return runs
    share = max(nodes // sum(map(bool, runs)), _LEAST_PIECE)
    length, found = min(max(_PIECE, nodes // _PIECES), share), []
    for own in runs:
        starts = ((run, range(0, max(len(run.steps) - length // 2, 1), length)) for run in own)
        parts = [
            run.nodes(slice(first, first + length)) for run, firsts in starts for first in firsts
        ]
        parts = [part for part in parts if part.count]
        total = sum(len(part.steps) for part in parts)
        count = max(round(share * len(parts) / max(total, 1)), 1)
        found.append([parts[index] for index in np.unique(spread_rows(len(parts), count))])
    return found
