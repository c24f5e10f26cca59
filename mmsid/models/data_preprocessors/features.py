"""The artifact features that the SAFE paper compares, and NPR's."""

from typing import Any

import pywt
import torch.nn.functional as F
from torch import Tensor

from mmsid.errors import require
from mmsid.models.data_preprocessors.base import PixelPreprocessor
from mmsid.ops import residuals, spectra, wavelets
from mmsid.registry import MODELS

_IMAGENET_STD = (0.229, 0.224, 0.225)


@MODELS.register_module()
class DWTPreprocessor(PixelPreprocessor):
    """One band of a one-level wavelet transform in symmetric mode. The defaults are SAFE's.

    Args:
        wavelet: Any discrete wavelet of PyWavelets.
        band: ``LL``, ``LH`` (PyWavelets' cH), ``HL`` (cV) or ``HH``.
        enlarge: Whether to enlarge the band bilinearly to the image's size, as SAFE's code does.
    """

    def __init__(
        self, wavelet: str = "bior1.3", band: str = "HH", enlarge: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        require(
            wavelet in pywt.wavelist(kind="discrete"),
            f"DWTPreprocessor: wavelet {wavelet!r} is not in pywt.wavelist(kind='discrete').",
        )
        require(
            band.upper() in wavelets.BANDS,
            f"DWTPreprocessor: band must be one of {', '.join(wavelets.BANDS)}, not {band!r}.",
        )
        self.wavelet, self.band, self.enlarge = wavelet, band.upper(), enlarge

    def feature(self, x: Tensor) -> Tensor:
        band = wavelets.dwt_band(x, self.wavelet, self.band)
        if not self.enlarge:
            return band
        # Antialiasing matters only where a long wavelet makes the band larger than the image.
        shrinks = band.shape[-2] > x.shape[-2] or band.shape[-1] > x.shape[-1]
        return F.interpolate(band, x.shape[-2:], mode="bilinear", antialias=shrinks)


@MODELS.register_module()
class FFTPreprocessor(PixelPreprocessor):
    """The image without the frequencies ``|i| < cutoff * H`` and ``|j| < cutoff * W``.

    Args:
        cutoff: 1/4 in the SAFE paper, and 1/8 in its code.
        relu: Whether to drop negative values, as SAFE's code does and its paper does not.
    """

    def __init__(self, cutoff: float = 0.25, relu: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(0 <= cutoff <= 0.5, f"FFTPreprocessor: cutoff must be 0 to 0.5, not {cutoff}.")
        self.cutoff, self.relu = cutoff, relu

    def feature(self, x: Tensor) -> Tensor:
        high = spectra.fft_high_pass(x, self.cutoff)
        return high.relu() if self.relu else high


@MODELS.register_module()
class DCTPreprocessor(PixelPreprocessor):
    """The image without its DCT coefficients ``i + j < delta``.

    Args:
        delta: The paper gives no value. Ours meets the axes of a 256 crop at the frequency
            where the FFT feature's cut-off does.
    """

    def __init__(self, delta: int = 128, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(delta >= 0, f"DCTPreprocessor: delta must not be negative, but is {delta}.")
        self.delta = delta

    def feature(self, x: Tensor) -> Tensor:
        return spectra.dct_high_pass(x, self.delta)


@MODELS.register_module()
class EdgePreprocessor(PixelPreprocessor):
    """A 3x3 edge operator on each channel, with a reflected border.

    Args:
        operator: ``sobel`` (the gradient's magnitude), ``laplace`` (four neighbours) or
            ``laplace8`` (eight).
    """

    def __init__(self, operator: str = "sobel", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.operator = operator.lower()
        require(
            self.operator in ("sobel", "laplace", "laplace8"),
            f"EdgePreprocessor: operator must be sobel, laplace or laplace8, not {operator!r}.",
        )

    def feature(self, x: Tensor) -> Tensor:
        if self.operator == "sobel":
            return residuals.sobel(x)
        return residuals.laplace(x, neighbours=8 if self.operator == "laplace8" else 4)


@MODELS.register_module()
class NPRPreprocessor(PixelPreprocessor):
    """NPR's residual of the ImageNet-normalised image. The mean cancels in the difference."""

    def feature(self, x: Tensor) -> Tensor:
        return residuals.npr(x) / x.new_tensor(_IMAGENET_STD)[:, None, None]
