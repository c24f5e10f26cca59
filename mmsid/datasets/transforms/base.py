"""What the transforms share: one replayable draw, and checks of inputs and settings."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmcv.transforms.utils import cache_randomness

from mmsid.errors import InputError, require

_ANNOTATIONS = (
    *("gt_bboxes", "gt_masks", "gt_seg_map", "gt_keypoints"),
    *("bbox", "bboxes", "mask", "masks", "keypoints", "face_points"),
)


class ImageTransform(BaseTransform):
    """Draws parameters once from NumPy's global generator, then applies them to ``img``.

    A draw does not depend on the image, so MMCV's ``TransformBroadcaster`` with
    ``share_random_params=True`` replays it on a pair of images, even of different sizes.
    """

    moves_pixels = False

    def __init__(self, prob: float = 1.0) -> None:
        require(0 <= prob <= 1, f"{type(self).__name__}: prob must be from 0 to 1, not {prob}.")
        self.prob = prob

    def make_params(self) -> tuple[Any, ...]:
        """Draw the arguments of :meth:`apply`."""
        return ()

    def apply(self, img: np.ndarray, *params: Any) -> np.ndarray:
        """Return the changed image, and leave ``img`` as it was."""
        raise NotImplementedError

    def _random_choice(self) -> Any:
        return self.make_params() if self.prob == 1 or np.random.random() < self.prob else None

    # No subclass may add such a method: MMCV would look for it on every other subclass too.
    @cache_randomness
    def _draw(self) -> Any:
        return self._random_choice()

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        self._check(results)
        params = self._draw()
        if params is not None:
            results["img"] = self.apply(results["img"], *params)
        if self.moves_pixels:
            results["img_shape"] = results["img"].shape[:2]
        return results

    def _check(self, results: dict[str, Any]) -> None:
        name, img = type(self).__name__, results["img"]
        if not isinstance(img, np.ndarray) or img.dtype != np.uint8 or img.shape[2:] != (3,):
            found = f"{img.dtype} {img.shape}" if isinstance(img, np.ndarray) else type(img)
            raise InputError(f"{name} takes a uint8 array of shape (H, W, 3), not {found}.")
        if self.moves_pixels and (held := [k for k in _ANNOTATIONS if results.get(k) is not None]):
            raise InputError(f"{name} moves the image alone, and would leave {held} behind.")

    def _range(
        self, name: str, value: float | Sequence[float], least: float, most: float = np.inf
    ) -> tuple[Any, Any]:
        """Check a setting that is one number or a (low, high) pair."""
        ends = tuple(value) if isinstance(value, Sequence) else (value, value)
        require(
            len(ends) == 2 and least <= ends[0] <= ends[1] <= most,
            f"{type(self).__name__}: {name} must be a number or a (low, high) pair "
            f"from {least} to {most}, not {value}.",
        )
        return ends[0], ends[1]

    def _is_bgr(self, channel_order: str) -> bool:
        require(
            channel_order.lower() in ("rgb", "bgr"),
            f"{type(self).__name__}: channel_order must be 'rgb' or 'bgr', not {channel_order!r}.",
        )
        return channel_order.lower() == "bgr"

    def __repr__(self) -> str:
        names = inspect.signature(type(self)).parameters
        settings = (f"{name}={value!r}" for name, value in vars(self).items() if name in names)
        return f"{type(self).__name__}({', '.join(settings)})"
