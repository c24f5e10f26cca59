"""Differences between neighbouring pixels of NCHW batches.

They are sums of slices and not convolutions, so neither autocast nor TF32 applies.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

_SOBEL = ((-1, 0, 1), (-2, 0, 2), (-1, 0, 1))
_LAPLACE = {4: ((0, 1, 0), (1, -4, 1), (0, 1, 0)), 8: ((1, 1, 1), (1, -8, 1), (1, 1, 1))}


def sobel(x: Tensor) -> Tensor:
    """The magnitude of the 3x3 Sobel gradient."""
    return torch.hypot(_stencil(x, _SOBEL), _stencil(x, tuple(zip(*_SOBEL, strict=True))))


def laplace(x: Tensor, neighbours: int = 4) -> Tensor:
    """The 3x3 Laplacian over 4 or 8 neighbours."""
    return _stencil(x, _LAPLACE[neighbours])


def npr(x: Tensor) -> Tensor:
    """Each pixel minus the top-left one of its 2x2 cell, times 2/3.

    The last row or column of an odd size belongs to no cell and is dropped.
    """
    rows, columns = x.shape[-2] // 2, x.shape[-1] // 2
    cells = x[..., : 2 * rows, : 2 * columns].unflatten(-1, (columns, 2)).unflatten(-3, (rows, 2))
    return (cells - cells[..., :1, :, :1]).flatten(-2).flatten(-3, -2) * (2 / 3)


def _stencil(x: Tensor, weights: tuple[tuple[int, ...], ...]) -> Tensor:
    height, width = x.shape[-2:]
    padded = F.pad(x, (1, 1, 1, 1), mode="reflect")
    out = torch.zeros_like(x)
    for top, row in enumerate(weights):
        for left, weight in enumerate(row):
            if weight:
                out.add_(padded[..., top : top + height, left : left + width], alpha=weight)
    return out
