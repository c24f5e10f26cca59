"""The input of pretrained networks."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from torch import Tensor

from mmsid.errors import require
from mmsid.models.data_preprocessors.base import PixelPreprocessor
from mmsid.registry import MODELS


@MODELS.register_module()
class NormalizePreprocessor(PixelPreprocessor):
    """RGB in [0, 1], less a mean and over a deviation. The defaults are ImageNet's.

    Args:
        mean: One value for each of red, green and blue, from 0 to 1.
        std: Likewise, above 0.
    """

    def __init__(
        self,
        mean: Sequence[float] = (0.485, 0.456, 0.406),
        std: Sequence[float] = (0.229, 0.224, 0.225),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        for name, values in (("mean", mean), ("std", std)):
            require(
                isinstance(values, Sequence)
                and len(values) == 3
                and all(isinstance(value, Real) and 0 <= float(value) <= 1 for value in values),
                f"NormalizePreprocessor: {name} must be three numbers from 0 to 1, not {values}.",
            )
        require(all(std), f"NormalizePreprocessor: std must not hold a zero, but is {std}.")
        self.mean, self.std = tuple(mean), tuple(std)

    def feature(self, x: Tensor) -> Tensor:
        mean, std = x.new_tensor((self.mean, self.std))[..., None, None]
        return (x - mean) / std
