"""Transforms that move pixels. Each raises when ``results`` holds boxes or masks."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from mmsid.datasets.transforms.base import ImageTransform
from mmsid.errors import require
from mmsid.ops import augment, crop
from mmsid.ops.resize import INTERPOLATIONS
from mmsid.registry import TRANSFORMS


class _Crop(ImageTransform):
    moves_pixels = True

    def __init__(self, size: int | Sequence[int] = 256, padding: str = "black") -> None:
        super().__init__()
        sides = tuple(size) if isinstance(size, Sequence) else (size, size)
        require(
            len(sides) == 2 and all(isinstance(side, int) and side > 0 for side in sides),
            f"{type(self).__name__}: size must be a positive integer or (height, width), "
            f"not {size}.",
        )
        require(
            padding in crop.PADDINGS,
            f"{type(self).__name__}: padding must be black or mirror, not {padding!r}.",
        )
        self.size, self.padding = (sides[0], sides[1]), padding

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        source = results["img"]
        results = super().transform(results)
        small = source.shape[0] < self.size[0] or source.shape[1] < self.size[1]
        results["padded"] = small or results.get("padded", False)
        return results


@TRANSFORMS.register_module()
class CenterCrop(_Crop):
    """Cut the middle of the image, padding a smaller one.

    Required keys: ``img``. Modified keys: ``img``, ``img_shape``. Added keys: ``padded``.

    Args:
        size: The side of the crop, or its (height, width).
        padding: ``'black'``, or ``'mirror'`` for the image's own reflections.
    """

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return crop.center_crop(img, self.size, self.padding)


@TRANSFORMS.register_module()
class RandomCrop(_Crop):
    """Cut at a uniformly drawn place; a smaller image lands anywhere, with padding around.

    Required keys: ``img``. Modified keys: ``img``, ``img_shape``. Added keys: ``padded``.

    Args:
        size: The side of the crop, or its (height, width).
        padding: ``'black'``, or ``'mirror'`` for the image's own reflections.
    """

    def make_params(self) -> tuple[tuple[float, float]]:
        return ((np.random.random(), np.random.random()),)

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return crop.crop_at(img, self.size, params[0], self.padding)


@TRANSFORMS.register_module()
class RandomFlip(ImageTransform):
    """Mirror left and right. Unlike MMCV's flip, it returns a contiguous array.

    Required keys: ``img``. Modified keys: ``img``, ``img_shape``.

    Args:
        prob: The chance of flipping.
    """

    moves_pixels = True

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(prob)

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return cv2.flip(img, 1)


@TRANSFORMS.register_module()
class RandomQuarterTurn(ImageTransform):
    """Turn by one, two or three right angles, which loses no pixel.

    Required keys: ``img``. Modified keys: ``img``, ``img_shape``.

    Args:
        prob: The chance of turning.
    """

    moves_pixels = True

    def __init__(self, prob: float = 0.75) -> None:
        super().__init__(prob)

    def make_params(self) -> tuple[int]:
        return (np.random.randint(1, 4),)

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(img, *params))


@TRANSFORMS.register_module()
class RandomRotation(ImageTransform):
    """Turn on the same canvas by nearest neighbour, so that no pixel is blended.

    Required keys: ``img``. Modified keys: ``img``, ``img_shape``.

    Args:
        degrees: The largest angle either way, or a (low, high) range; positive is anticlockwise.
        prob: The chance of turning.
    """

    moves_pixels = True

    def __init__(self, degrees: float | Sequence[float] = 180, prob: float = 1.0) -> None:
        super().__init__(prob)
        ends = degrees if isinstance(degrees, Sequence) else (-degrees, degrees)
        self.degrees = self._range("degrees", ends, -360, 360)

    def make_params(self) -> tuple[float]:
        return (np.random.uniform(*self.degrees),)

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return augment.rotate(img, *params)


@TRANSFORMS.register_module()
class RandomRescale(ImageTransform):
    """Resize both sides by one factor. The size changes, so put it before the crop.

    Required keys: ``img``. Modified keys: ``img``, ``img_shape``.

    Args:
        scale: The factor, or a (low, high) range.
        prob: The chance of resizing.
        interpolations: Filters of ``Resize``, of which one is drawn. Without any, it shrinks by
            area averaging and enlarges bilinearly.
    """

    moves_pixels = True

    def __init__(
        self,
        scale: float | Sequence[float] = (0.5, 2.0),
        prob: float = 0.5,
        interpolations: Sequence[str] = (),
    ) -> None:
        super().__init__(prob)
        self.scale = self._range("scale", scale, 0.01, 16)
        require(
            set(interpolations) <= set(INTERPOLATIONS),
            f"RandomRescale: interpolations must list some of {', '.join(INTERPOLATIONS)}, "
            f"not {interpolations!r}.",
        )
        self.interpolations = tuple(interpolations)

    def make_params(self) -> tuple[float, str]:
        factor = np.random.uniform(*self.scale)
        return factor, str(np.random.choice(self.interpolations)) if self.interpolations else ""

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return augment.rescale(img, *params)
