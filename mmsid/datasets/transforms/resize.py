"""The resize that SAFE replaces with a crop, for its baselines and ablations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmsid.datasets.transforms.base import ImageTransform
from mmsid.errors import require
from mmsid.ops.resize import INTERPOLATIONS, resize
from mmsid.registry import TRANSFORMS


@TRANSFORMS.register_module()
class Resize(ImageTransform):
    """Stretch to a fixed size, exactly as Pillow does. The aspect ratio is not kept.

    Required keys: ``img``. Modified keys: ``img``, ``img_shape``.

    Args:
        size: The side of the result, or its (height, width).
        interpolation: ``nearest``, ``box``, ``bilinear``, ``hamming``, ``bicubic`` or ``lanczos``.
    """

    moves_pixels = True

    def __init__(self, size: int | Sequence[int], interpolation: str = "bilinear") -> None:
        super().__init__()
        sides = tuple(size) if isinstance(size, Sequence) else (size, size)
        require(
            len(sides) == 2 and all(isinstance(side, int) and side > 0 for side in sides),
            f"Resize: size must be a positive integer or (height, width), not {size}.",
        )
        require(
            interpolation in INTERPOLATIONS,
            f"Resize: interpolation must be one of {', '.join(INTERPOLATIONS)}, "
            f"not {interpolation!r}.",
        )
        self.size, self.interpolation = (sides[0], sides[1]), interpolation

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return resize(img, self.size, self.interpolation)
