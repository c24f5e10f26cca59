"""The panels of one image: what SAFE's and ACMF's preprocessing make of it."""

import numpy as np
import torch
from torch import Tensor

from mmsid import models
from mmsid.ops import masking
from mmsid.ops.correlation import local_correlation
from mmsid.ops.power import luma, power_spectrum
from mmsid.ops.resize import resize
from mmsid.visualization.sheet import TOP, Panel, field, heat, picture, top


def pixel_panels(pixels: np.ndarray, window: int) -> list[Panel]:
    """The image, its local correlation before and after downsampling, and its spectrum."""
    halved = resize(pixels, (pixels.shape[0] // 2, pixels.shape[1] // 2))
    spectrum = power_spectrum(luma(pixels), max(pixels.shape[:2]))
    return [
        picture("Image", pixels / 255),
        _correlation(f"Local correlation, w={window}", pixels, window),
        _correlation("The same at half size", halved, window),
        field("Power spectrum (dB)", spectrum, "magma", *np.quantile(spectrum, (0.01, 0.999))),
    ]


def band_panels(pixels: np.ndarray) -> list[list[Panel]]:
    """The features of SAFE's figure 6, with the settings that the configs default to."""
    x = _tensor(pixels)
    low = models.DWTPreprocessor(band="LL").feature(x) / 2  # The filters double a flat image.
    bands = [
        _residual(f"Wavelet {band}", models.DWTPreprocessor(band=band).feature(x))
        for band in ("LH", "HL", "HH")
    ]
    others = {
        "FFT high-pass": models.FFTPreprocessor(),
        "DCT high-pass": models.DCTPreprocessor(delta=min(pixels.shape[:2]) // 2),  # 128 at 256
        "Sobel": models.EdgePreprocessor("sobel"),
        "Laplace": models.EdgePreprocessor("laplace"),
    }
    return [
        [picture("Wavelet LL", _array(low)), *bands],
        [_residual(name, each.feature(x)) for name, each in others.items()],
    ]


def mfr_panels(pixels: np.ndarray, mfr: models.MFRPreprocessor) -> list[Panel]:
    """ACMF's figure 5, with one fixed draw of the mask."""
    x = _tensor(pixels)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        dropped = masking.random_cells(1, pixels.shape[:2], mfr.cell_size, mfr.r)
    low = masking.low_band(x, mfr.d)
    return [
        picture(f"MFR low band, d={mfr.d}", _array(low)),
        _residual("MFR high band", x - low),
        _residual(f"High band masked, r={mfr.r:g}", (x - low) * ~dropped),
        picture("MFR masked image", _array(masking.drop_high_band(x, mfr.d, dropped))),
    ]


def attention_panels(pixels: np.ndarray, grad_cam: np.ndarray, top_class: str) -> list[Panel]:
    """Grad-CAM, which is for the class of the higher logit, and its top region."""
    return [
        heat(f"Grad-CAM for '{top_class}' (red is most)", pixels, grad_cam),
        top(TOP, pixels, grad_cam),
    ]


def _correlation(title: str, pixels: np.ndarray, window: int) -> Panel:
    values = local_correlation(luma(pixels), window)
    return field(title, values, "RdBu_r", -1, 1)


def _residual(title: str, x: Tensor) -> Panel:
    """Zero is grey, and the title says which value, in 8-bit levels, is black or white."""
    values = _array(x) * 255
    scale = max(float(np.quantile(np.abs(values), 0.99)), 0.5)
    return picture(f"{title} (±{scale:.3g})", 0.5 + values / (2 * scale))


def _tensor(pixels: np.ndarray) -> Tensor:
    return torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255


def _array(x: Tensor) -> np.ndarray:
    return x[0].permute(1, 2, 0).numpy()
