"""Tell from pixels alone whether an image was once a JPEG.

JPEG rounds many DCT coefficients of each 8x8 block to zero, and they are zero again only on the
same grid. As in ZERO (Nikoukhah et al., IPOL 2021), patches vote for the grid that gives them the
most zeros. A crop moves the winning grid and changes nothing else. Resampling erases it.
"""

import numpy as np
from scipy.fft import dct

# A lead, not a count: enlarging by repeating pixels favours several grids alike.
_MIN_LEAD = 10
_BLOCK = 8
_PATCH = 2 * _BLOCK - 1  # Holds one whole block of every grid.
_PATCHES_A_SIDE = 8
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# Row 8 * k + s takes frequency k of the block that starts at pixel s of a patch.
_SHIFTED_DCT = np.stack(
    [
        np.pad(dct(np.eye(_BLOCK), norm="ortho", axis=0), ((0, 0), (shift, _BLOCK - 1 - shift)))
        for shift in range(_BLOCK)
    ],
    axis=1,
    dtype=np.float32,
).reshape(-1, _PATCH)


def was_jpeg(image: np.ndarray) -> bool:
    """Whether an RGB uint8 image bears the traces of JPEG compression."""
    second, first = np.sort(grid_votes(image), axis=None)[-2:]
    return bool(first - second >= _MIN_LEAD)


def grid_votes(image: np.ndarray) -> np.ndarray:
    """Count the votes of up to 64 patches: ``[y, x]`` is for blocks that start at that pixel.

    A patch with no single best grid, such as a flat one, abstains.
    """
    zeros = _zeros_by_grid(_patches(image))
    best = zeros == zeros.max(axis=0)
    return best[:, best.sum(axis=0) == 1].sum(axis=1).reshape(_BLOCK, _BLOCK)


def _patches(image: np.ndarray) -> np.ndarray:
    """The luma of patches spread over the image, as (row, column, patch)."""
    rows, columns = (_starts(side)[:, None] + np.arange(_PATCH) for side in image.shape[:2])
    luma = image.take(rows.ravel(), axis=0).take(columns.ravel(), axis=1) @ _LUMA
    patches = luma.reshape(*rows.shape, *columns.shape).transpose(1, 3, 0, 2)
    return patches.reshape(_PATCH, _PATCH, len(rows) * len(columns))


def _starts(side: int) -> np.ndarray:
    places = max(0, (side - _PATCH) // _BLOCK + 1)
    count = min(places, _PATCHES_A_SIDE)
    return (2 * np.arange(count) + 1) * places // (2 * count or 1) * _BLOCK


def _zeros_by_grid(patches: np.ndarray) -> np.ndarray:
    """Count each block's coefficients that round to zero, as (grid, patch)."""
    count = patches.shape[-1]
    down = _SHIFTED_DCT @ patches.reshape(_PATCH, _PATCH * count)
    both = _SHIFTED_DCT @ down.reshape(_BLOCK**2, _PATCH, count)
    small = (np.abs(both, out=both) < 0.5).view(np.uint8).reshape(*[_BLOCK] * 4, count)
    zeros = small.sum(axis=0, dtype=np.uint8).sum(axis=1, dtype=np.uint8)
    return zeros.reshape(_BLOCK**2, count)
