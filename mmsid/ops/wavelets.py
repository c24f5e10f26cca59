"""One band of a one-level 2-D discrete wavelet transform."""

from collections.abc import Sequence

import pywt
import torch
from torch import Tensor

# Whether a band is high-pass down the rows and across the columns.
BANDS = {"LL": (False, False), "LH": (True, False), "HL": (False, True), "HH": (True, True)}


def dwt_band(x: Tensor, wavelet: str, band: str) -> Tensor:
    """Return a band of ``pywt.dwt2(x, wavelet, 'symmetric')`` over the last two dimensions.

    LL, LH, HL and HH are PyWavelets' cA, cH, cV and cD. The filter is a sum of shifted copies
    and not a convolution, so zero taps cost nothing, and neither autocast nor TF32 applies.
    """
    filters = pywt.Wavelet(wavelet)
    for dim, high in zip((-2, -1), BANDS[band], strict=True):
        x = _filter_and_halve(x, filters.dec_hi if high else filters.dec_lo, dim)
    return x


def _filter_and_halve(x: Tensor, taps: Sequence[float], dim: int) -> Tensor:
    size = x.shape[dim]
    centres = torch.arange(1, size + len(taps) - 1, 2, device=x.device)

    def shifted(by: int) -> Tensor:
        index = (centres - by) % (2 * size)
        return x.index_select(dim, torch.minimum(index, 2 * size - 1 - index))

    (first, first_tap), *rest = ((shift, tap) for shift, tap in enumerate(taps) if tap)
    out = shifted(first) * first_tap
    for shift, tap in rest:
        out.add_(shifted(shift), alpha=tap)
    return out
