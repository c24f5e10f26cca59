"""What may befall an RGB uint8 image, beyond :mod:`mmsid.ops.augment`. None changes its input."""

import io

import numpy as np
from PIL import Image, ImageEnhance

from mmsid.errors import ImageError

_WEBP_SIDE = 16383
_JPEG_BLOCK = 16
_REACH = 32


def webp_round_trip(img: np.ndarray, quality: int) -> np.ndarray:
    """Compress as lossy WebP, and decode. The encoder looks at the whole image."""
    if max(img.shape[:2]) > _WEBP_SIDE:
        raise ImageError(f"WebP holds at most {_WEBP_SIDE} pixels a side")
    Image.fromarray(img).save(file := io.BytesIO(), "WEBP", quality=quality)
    with Image.open(file) as decoded:
        return np.array(decoded)


def adjust_sharpness(img: np.ndarray, factor: float) -> np.ndarray:
    """Blend with a smoothed version: 0 gives that version and 1 the image itself."""
    return np.array(ImageEnhance.Sharpness(Image.fromarray(img)).enhance(factor))


def add_noise(img: np.ndarray, deviation: float, seed: int) -> np.ndarray:
    """Add Gaussian noise to each channel, with a deviation on the scale of 0 to 1, and round."""
    noise = np.random.default_rng(seed).standard_normal(img.shape, np.float32)
    noise *= 255 * deviation
    noise += img
    return noise.round(out=noise).clip(0, 255, out=noise).astype(np.uint8)


def surroundings(img: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The part that decides a centre crop of ``size``, after JPEG or a filter of short reach.

    Opposite sides lose the same whole JPEG blocks, so the grid and the centre stay in place.
    """
    top, left = (
        max((have - want) // 2 - _REACH, 0) // _JPEG_BLOCK * _JPEG_BLOCK
        for have, want in zip(img.shape[:2], size, strict=True)
    )
    return np.ascontiguousarray(img[top : img.shape[0] - top, left : img.shape[1] - left])
