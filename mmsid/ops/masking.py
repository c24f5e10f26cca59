"""ACMF's masked frequency representation: drop the high band in random cells of an image."""

import math

import torch
from torch import Tensor


def random_cells(count: int, size: tuple[int, int], cell_size: int, share: float) -> Tensor:
    """Draw ``count`` masks of shape (1, H, W), each true on ``share`` of a grid's cells.

    The draw is from the CPU's global generator, so a seed gives the same masks on any device.
    """
    height, width = size
    rows, columns = math.ceil(height / cell_size), math.ceil(width / cell_size)
    ranks = torch.rand(count, rows * columns).argsort(1)
    cells = (ranks < round(share * rows * columns)).view(count, 1, rows, columns)
    pixels = cells.repeat_interleave(cell_size, 3).repeat_interleave(cell_size, 2)
    return pixels[..., :height, :width]


def drop_high_band(x: Tensor, d: int, dropped: Tensor) -> Tensor:
    """``high * M + low``, which is the image where M keeps and its low band where M drops."""
    return torch.where(dropped.to(x.device), low_band(x, d), x)


def low_band(x: Tensor, d: int) -> Tensor:
    """Keep the frequencies with ``|i| <= d`` and ``|j| <= d``.

    That square is separable, so each axis is projected on 2d + 1 waves, with no FFT.
    """
    exact = x.double() if x.is_cuda else x  # A GPU may multiply fp32 matrices in TF32.
    down, across = (_waves(side, d).to(exact) for side in x.shape[-2:])
    with torch.autocast(x.device.type, enabled=False):
        return (down @ (down.T @ (exact @ across)) @ across.T).to(x.dtype)


def _waves(length: int, d: int) -> Tensor:
    """Orthonormal columns: the cosines and sines of up to ``d`` periods."""
    periods = torch.arange(min(d, length // 2) + 1, dtype=torch.float64)
    angles = torch.arange(length)[:, None] * periods * (2 * math.pi / length)
    waves = torch.cat((angles.cos(), angles[:, 1 : (length + 1) // 2].sin()), 1)
    return waves / waves.norm(dim=0)
