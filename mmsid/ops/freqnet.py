"""The frequency-domain steps of FreqNet."""

import torch
from torch import Tensor


def drop_central_band(x: Tensor, dims: tuple[int, ...]) -> Tensor:
    """Zero the central half of the centred spectrum along ``dims``, invert, keep the real part.

    The band, from ``-(n // 4)`` to ``n // 4 - 1``, is not symmetric. Keeping the real part
    averages it with its mirror image, so that average is applied to a real transform instead.
    """
    if not x.numel():  # The FFT libraries refuse an empty batch.
        return x
    band = mirrored = x.new_ones(())
    for dim in dims:
        n = x.shape[dim]
        k = torch.arange(n // 2 + 1 if dim == dims[-1] else n, device=x.device)
        k = ((k + n // 2) % n - n // 2).reshape(-1, *[1] * (x.ndim - 1 - dim))
        band = band * ((k >= -(n // 4)) & (k < n // 4))
        mirrored = mirrored * ((k > -(n // 4)) & (k <= n // 4))
    spectrum = torch.fft.rfftn(x, dim=dims) * (1 - (band + mirrored) / 2)
    return torch.fft.irfftn(spectrum, [x.shape[dim] for dim in dims], dim=dims)


def even_and_odd(x: Tensor) -> tuple[Tensor, Tensor]:
    """Split maps into what the real part and the imaginary part of their 2-D spectrum hold.

    A 1x1 convolution commutes with the FFT, so one on either part of the spectrum is the same
    convolution on the matching half here, and needs no transform.
    """
    even = (x + x.flip(-2, -1).roll((1, 1), (-2, -1))) / 2
    return even, x - even
