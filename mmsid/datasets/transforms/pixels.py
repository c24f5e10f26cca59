"""Transforms that change pixels where they are. Each requires and modifies ``img`` alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmsid.datasets.transforms.base import ImageTransform
from mmsid.errors import require
from mmsid.ops import augment
from mmsid.registry import TRANSFORMS


@TRANSFORMS.register_module()
class ColorJitter(ImageTransform):
    """Change brightness, contrast and saturation, in a random order.

    Args:
        brightness: A strength s, for factors from 1 - s to 1 + s, or a (low, high) range.
        contrast: Likewise.
        saturation: Likewise.
        prob: The chance of changing anything.
        channel_order: ``'rgb'`` as ``LoadImage`` gives, or ``'bgr'`` as MMCV's loader does.
    """

    def __init__(
        self,
        brightness: float | Sequence[float] = 0,
        contrast: float | Sequence[float] = 0,
        saturation: float | Sequence[float] = 0,
        prob: float = 1.0,
        channel_order: str = "rgb",
    ) -> None:
        super().__init__(prob)
        self.brightness = self._factors("brightness", brightness)
        self.contrast = self._factors("contrast", contrast)
        self.saturation = self._factors("saturation", saturation)
        self.channel_order = channel_order
        self._bgr = self._is_bgr(channel_order)

    def _factors(self, name: str, value: float | Sequence[float]) -> tuple[float, float]:
        ends = value if isinstance(value, Sequence) else (max(0, 1 - value), 1 + value)
        return self._range(name, ends, 0)

    def make_params(self) -> tuple[tuple[str, float], ...]:
        names = ["brightness", "contrast", "saturation"]
        np.random.shuffle(names)
        return tuple((name, np.random.uniform(*getattr(self, name))) for name in names)

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        for name, factor in params:
            if factor == 1:
                continue
            if name == "brightness":
                img = augment.adjust_brightness(img, factor)
            elif name == "contrast":
                img = augment.adjust_contrast(img, factor, self._bgr)
            else:
                img = augment.adjust_saturation(img, factor, self._bgr)
        return img


@TRANSFORMS.register_module()
class RandomMask(ImageTransform):
    """Blacken distinct cells of a square grid, a share drawn uniformly up to ``max_ratio``.

    Args:
        prob: The chance of masking.
        patch_size: The side of a cell. A border too narrow for a whole cell is never masked.
        max_ratio: The largest share of the cells.
    """

    def __init__(self, prob: float = 0.5, patch_size: int = 16, max_ratio: float = 0.75) -> None:
        super().__init__(prob)
        require(
            isinstance(patch_size, int) and patch_size > 0,
            f"RandomMask: patch_size must be a positive integer, not {patch_size}.",
        )
        require(0 <= max_ratio <= 1, f"RandomMask: max_ratio must be from 0 to 1, not {max_ratio}.")
        self.patch_size = patch_size
        self.max_ratio = max_ratio

    def make_params(self) -> tuple[float, int]:
        return np.random.uniform(0, self.max_ratio), np.random.randint(2**31 - 1)

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return augment.mask_share(self.patch_size, img, *params)


@TRANSFORMS.register_module()
class RandomGaussianBlur(ImageTransform):
    """Blur. The defaults are those of SAFE's robustness training.

    Args:
        sigma: The deviation in pixels, or a (low, high) range.
        prob: The chance of blurring.
    """

    def __init__(self, sigma: float | Sequence[float] = (0.1, 2.0), prob: float = 0.5) -> None:
        super().__init__(prob)
        self.sigma = self._range("sigma", sigma, 0.01)

    def make_params(self) -> tuple[float]:
        return (np.random.uniform(*self.sigma),)

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return augment.gaussian_blur(img, *params)
