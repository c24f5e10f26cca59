"""SAFE's local correlation map, which is algorithm 1 of its paper."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WINDOW = 2


def local_correlation(grey: np.ndarray, window: int = WINDOW) -> np.ndarray:
    """Pearson's correlation of each window's column means with its row means.

    The map is ``window - 1`` smaller than the image each way, and NaN where either set of means
    is constant. Sums stand in for the means, so for integer pixels that test is exact.
    """
    pixels = grey.astype(np.float64)
    down, across = (_shifts(pixels, window, axis).sum(0) for axis in (0, 1))
    columns, rows = _shifts(down, window, 1), _shifts(across, window, 0)
    total = columns.sum(0)  # The rows have the same total.

    def covariance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return window * np.einsum("kij,kij->ij", first, second) - total**2

    with np.errstate(invalid="ignore"):
        spread = np.sqrt(covariance(columns, columns) * covariance(rows, rows))
        return covariance(columns, rows) / spread


def _shifts(x: np.ndarray, window: int, axis: int) -> np.ndarray:
    """A view whose entry k is ``x`` moved by k along ``axis``."""
    return np.moveaxis(sliding_window_view(x, window, axis), -1, 0)
