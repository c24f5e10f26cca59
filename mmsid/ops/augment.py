"""Pixel operations on HWC uint8 images. None changes its input or a global generator.

The colour operations round down, since the detector reads the lowest bits and SAFE was trained
with a Pillow that did. From 13.1, Pillow rounds to nearest.
"""

import cv2
import numpy as np

from mmsid.ops.resize import resize

_ROUND_DOWN = -0.4998  # OpenCV rounds to nearest; the rest is room for its fp32 error.


def rotate(img: np.ndarray, degrees: float) -> np.ndarray:
    """Turn anticlockwise on the same canvas, by nearest neighbour, with black corners."""
    height, width = img.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(img, matrix, (width, height), flags=cv2.INTER_NEAREST)


def adjust_brightness(img: np.ndarray, factor: float) -> np.ndarray:
    """Blend with black: 0 gives black and 1 the image itself."""
    return cv2.convertScaleAbs(img, alpha=factor, beta=_ROUND_DOWN)


def adjust_contrast(img: np.ndarray, factor: float, bgr: bool = False) -> np.ndarray:
    """Blend with the image's mean grey."""
    mean = int(cv2.mean(_grey(img, bgr))[0] + 0.5)
    return cv2.addWeighted(img, factor, img, 0, (1 - factor) * mean + _ROUND_DOWN)


def adjust_saturation(img: np.ndarray, factor: float, bgr: bool = False) -> np.ndarray:
    """Blend with the image's grey version."""
    grey = cv2.cvtColor(_grey(img, bgr), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(img, factor, grey, 1 - factor, _ROUND_DOWN)


def mask_cells(img: np.ndarray, masked: np.ndarray, patch_size: int) -> np.ndarray:
    """Blacken the cells of a grid that starts at the top left, where ``masked`` is true."""
    rows, columns = masked.shape
    out = img.copy()
    grid = out[: rows * patch_size, : columns * patch_size]
    grid.reshape(rows, patch_size, columns, patch_size * img.shape[2]).swapaxes(1, 2)[masked] = 0
    return out


def mask_share(patch_size: int, img: np.ndarray, ratio: float, seed: int) -> np.ndarray:
    """Blacken that share of the whole cells. The seed chooses which."""
    rows, columns = (side // patch_size for side in img.shape[:2])
    ranks = np.random.default_rng(seed).permutation(rows * columns).reshape(rows, columns)
    return mask_cells(img, ranks < int(ranks.size * ratio), patch_size)


def jpeg_round_trip(img: np.ndarray, quality: int, bgr: bool = False) -> np.ndarray:
    """Compress as JPEG with 4:2:0 chroma, and decode."""
    source = img if bgr else cv2.cvtColor(img, cv2.COLOR_RGB2BGR)
    _, encoded = cv2.imencode(".jpg", source, (cv2.IMWRITE_JPEG_QUALITY, quality))
    decoded = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return decoded if bgr else cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB)


def gaussian_blur(img: np.ndarray, sigma: float) -> np.ndarray:
    """Blur with a kernel that reaches three deviations to each side."""
    return cv2.GaussianBlur(img, (0, 0), sigma)


def rescale(img: np.ndarray, factor: float, interpolation: str = "") -> np.ndarray:
    """Shrink by area averaging or enlarge bilinearly, unless one of Pillow's filters is named."""
    height, width = (max(1, round(side * factor)) for side in img.shape[:2])
    if interpolation:
        return resize(img, (height, width), interpolation)
    how = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    return cv2.resize(img, (width, height), interpolation=how)


def _grey(img: np.ndarray, bgr: bool) -> np.ndarray:
    return cv2.cvtColor(img, cv2.COLOR_BGR2GRAY if bgr else cv2.COLOR_RGB2GRAY)
