"""Crops of HWC arrays. They never resample; a small image is padded."""

from typing import Any

import numpy as np

# Black, or the image's own reflections, in which the edge is repeated.
PADDINGS: dict[str, Any] = {"black": "constant", "mirror": "symmetric"}


def center_crop(img: np.ndarray, size: tuple[int, int], padding: str = "black") -> np.ndarray:
    """Cut ``size`` (height, width) from the middle, rounding exactly as torchvision does."""
    top, left = (
        round((have - want) / 2) if have >= want else -((want - have) // 2)
        for have, want in zip(img.shape[:2], size, strict=True)
    )
    return _window(img, top, left, size, padding)


def crop_at(
    img: np.ndarray, size: tuple[int, int], position: tuple[float, float], padding: str = "black"
) -> np.ndarray:
    """Cut ``size`` at a position in [0, 1) down and across the range of possible crops.

    An image that is smaller than the crop lands whole at that position, with padding around.
    """
    top, left = (
        min(have - want, 0) + int(share * (abs(have - want) + 1))
        for have, want, share in zip(img.shape[:2], size, position, strict=True)
    )
    return _window(img, top, left, size, padding)


def _window(
    img: np.ndarray, top: int, left: int, size: tuple[int, int], padding: str = "black"
) -> np.ndarray:
    inside = img[max(top, 0) : top + size[0], max(left, 0) : left + size[1]]
    if inside.shape[:2] == size:
        return np.ascontiguousarray(inside)
    row, column = max(-top, 0), max(-left, 0)
    widths = [(row, size[0] - inside.shape[0] - row), (column, size[1] - inside.shape[1] - column)]
    return np.ascontiguousarray(
        np.pad(inside, widths + [(0, 0)] * (img.ndim - 2), PADDINGS[padding])
    )


def grid_of_crops(
    img: np.ndarray, size: tuple[int, int], most: int, padding: str = "black"
) -> np.ndarray:
    """Cut up to ``most`` by ``most`` crops that do not overlap, as (rows, columns, H, W, C).

    Each is the middle of one of the equal cells into which the image divides.
    """
    rows, columns = (
        min(most, max(have // want, 1)) for have, want in zip(img.shape[:2], size, strict=True)
    )
    cells = [np.array_split(band, columns, 1) for band in np.array_split(img, rows)]
    return np.array([[center_crop(cell, size, padding) for cell in band] for band in cells])


def crop_on_grid(img: np.ndarray, most: int) -> np.ndarray:
    """Cut the middle, up to ``most`` a side, in whole cells of JPEG's 16-pixel grid."""
    height, width = (min(have, most) // 16 * 16 for have in img.shape[:2])
    top, left = (img.shape[0] - height) // 32 * 16, (img.shape[1] - width) // 32 * 16
    return _window(img, top, left, (height, width))
