"""Resizing of HWC uint8 arrays, by Pillow, as the published detectors do it."""

import numpy as np
from PIL import Image

INTERPOLATIONS = ("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos")


def resize(img: np.ndarray, size: tuple[int, int], interpolation: str = "bilinear") -> np.ndarray:
    """Stretch to ``size`` (height, width). Every filter but ``nearest`` antialiases."""
    height, width = size
    resample = Image.Resampling[interpolation.upper()]
    return np.array(Image.fromarray(img).resize((width, height), resample))
