"""High-pass filters in the frequency domain, over the last two dimensions."""

from collections.abc import Callable

import torch
from torch import Tensor


def fft_high_pass(x: Tensor, cutoff: float) -> Tensor:
    """Zero the frequencies with ``|i| < cutoff * H`` and ``|j| < cutoff * W``."""
    height, width = x.shape[-2:]
    return _remove(x, lambda i, j: (i < cutoff * height) & (j < cutoff * width))


def dct_high_pass(x: Tensor, delta: int) -> Tensor:
    """Zero the DCT-II coefficients with ``i + j < delta``.

    The DCT of an image is the Fourier transform of its mirrored tiling. Going that way avoids
    matrix products, which a GPU may compute in TF32.
    """
    height, width = x.shape[-2:]
    tiled = torch.cat((x, x.flip(-1)), -1)
    tiled = torch.cat((tiled, tiled.flip(-2)), -2)
    return _remove(tiled, lambda i, j: i + j < delta)[..., :height, :width]


def _remove(x: Tensor, is_removed: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    height, width = x.shape[-2:]
    rows = torch.arange(height, device=x.device)
    i = torch.minimum(rows, height - rows)[:, None]
    j = torch.arange(width // 2 + 1, device=x.device)
    return torch.fft.irfft2(torch.fft.rfft2(x).masked_fill_(is_removed(i, j), 0), (height, width))
