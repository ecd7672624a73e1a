"""Cuts what a Pareto set leaves undominated into boxes, with BoTorch."""

import warnings

import torch

from pata.support import Array

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # from BoTorch's use of torch.jit
    from botorch.utils.multi_objective.box_decompositions import FastNondominatedPartitioning


def open_cells(front: Array, reference: Array) -> Array:
    """Their low and high corners, (2, cells, objectives)."""
    cells = FastNondominatedPartitioning(torch.tensor(reference), torch.tensor(front))
    return cells.get_hypercell_bounds().numpy()
