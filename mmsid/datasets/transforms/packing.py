"""The transform that ends a pipeline."""

from typing import Any

import cv2
import numpy as np
import torch
from mmpretrain.datasets import transforms as stock

from mmsid.registry import TRANSFORMS


@TRANSFORMS.register_module()
class PackInputs(stock.PackInputs):
    """MMPretrain's ``PackInputs``, with the same arguments and result.

    OpenCV splits the channels. Torch's strided copy costs more than any one augmentation.
    """

    @staticmethod
    def format_input(input_: Any) -> Any:
        if not (isinstance(input_, np.ndarray) and input_.dtype == np.uint8 and input_.ndim == 3):
            return stock.PackInputs.format_input(input_)
        height, width, channels = input_.shape
        planes = np.empty((channels, height, width), np.uint8)
        cv2.split(input_, list(planes))
        return torch.from_numpy(planes)
