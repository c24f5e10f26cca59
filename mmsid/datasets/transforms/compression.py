"""Transforms that compress and decode. Each modifies ``img`` alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform

from mmsid.datasets.transforms.base import ImageTransform
from mmsid.errors import ImageError, require
from mmsid.io.pairs import compression_of
from mmsid.ops import augment, perturb
from mmsid.registry import TRANSFORMS


class _Codec(ImageTransform):
    def __init__(
        self,
        quality: int | Sequence[int] = (70, 100),
        prob: float = 0.2,
        channel_order: str = "rgb",
    ) -> None:
        super().__init__(prob)
        self.quality = self._range("quality", quality, 1, 100)
        require(
            all(end == int(end) for end in self.quality),
            f"{type(self).__name__}: quality must be in whole numbers, not {quality}.",
        )
        self.channel_order = channel_order
        self._bgr = self._is_bgr(channel_order)

    def make_params(self) -> tuple[int]:
        return (np.random.randint(self.quality[0], self.quality[1] + 1),)


@TRANSFORMS.register_module()
class RandomJPEG(_Codec):
    """Compress as JPEG and decode. The defaults are those of SAFE's robustness training.

    Args:
        quality: The quality, or a (low, high) range that includes both ends.
        prob: The chance of compressing.
        channel_order: ``'rgb'`` as ``LoadImage`` gives, or ``'bgr'`` as MMCV's loader does.
    """

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        return augment.jpeg_round_trip(img, params[0], self._bgr)


@TRANSFORMS.register_module()
class RandomWebP(_Codec):
    """Compress as lossy WebP and decode. The arguments are those of :class:`RandomJPEG`."""

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        step = -1 if self._bgr else 1
        return np.ascontiguousarray(perturb.webp_round_trip(img[..., ::step], *params)[..., ::step])


@TRANSFORMS.register_module()
class MatchJPEG(BaseTransform):
    """Compress an RGB image as its partner was, so that both have met the same JPEG tables.

    Put it straight after ``LoadImage``, where the block grids still agree.

    Required keys: ``img``. Optional keys: ``partner_path``, from ``PairedDataset``.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        try:
            compression = "partner_path" in results and compression_of(results["partner_path"])
        except ImageError:  # The partner is reported under its own name, when it is loaded.
            return results
        if compression:
            results["img"] = compression(results["img"])
        return results

    def __repr__(self) -> str:
        return "MatchJPEG()"
