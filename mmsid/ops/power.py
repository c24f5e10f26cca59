"""The power spectrum of an image, in a form that can be averaged over images of any size."""

import numpy as np
from PIL import Image

# Rounding to 8 bits leaves -10.8 dB, so only a flat image comes down to this.
_FLOOR = 1e-3


def luma(pixels: np.ndarray) -> np.ndarray:
    """The grey levels of RGB uint8 pixels, as uint8."""
    return np.asarray(Image.fromarray(pixels).convert("L"))


def power_spectrum(grey: np.ndarray, side: int) -> np.ndarray:
    """The periodogram in dB, on ``side`` by ``side`` frequencies with zero in the middle.

    A Hann window keeps the borders from drawing a cross. The image may be smaller than ``side``:
    white noise has the power of its variance at any size.
    """
    window = np.outer(*map(np.hanning, grey.shape))
    tapered = (grey - np.average(grey, weights=window)) * window
    power = np.abs(np.fft.fft2(tapered, (side, side))) ** 2 / np.square(window).sum()
    return 10 * np.log10(np.fft.fftshift(power) + _FLOOR)


def radial_profile(spectrum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frequency of each ring of a square spectrum, in cycles a pixel, and the ring's mean."""
    side = len(spectrum)
    offsets = np.arange(side) - side // 2
    rings = np.hypot(offsets[:, None], offsets).round().astype(int).ravel()
    means = np.bincount(rings, spectrum.ravel()) / np.bincount(rings)
    return np.arange(1, len(means)) / side, means[1:]  # The image's mean was taken out.
