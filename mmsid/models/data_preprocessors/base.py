"""Move a uint8 batch to the device and compute a feature there in fp32."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from mmsid.errors import InputError, require
from mmsid.registry import MODELS


@MODELS.register_module()
class PixelPreprocessor(BaseDataPreprocessor):
    """RGB in [0, 1], with no feature. A subclass overrides :meth:`feature`.

    Args:
        to_rgb: Whether to reverse the channels first, for a loader that gives BGR.
        batch_augments: Must be None. ``ImageClassifier`` passes it to every preprocessor.
    """

    def __init__(self, to_rgb: bool = False, batch_augments: None = None) -> None:
        super().__init__(non_blocking=True)
        require(not batch_augments, f"{type(self).__name__} has no batch augments (train_cfg).")
        self.to_rgb = to_rgb

    def feature(self, x: Tensor) -> Tensor:
        """Map an NCHW batch of RGB in [0, 1] to the network's input."""
        return x

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        """Take ``inputs``, a uint8 NCHW batch or a list of CHW images, to the feature."""
        batch = self.cast_data(self._batch(data["inputs"]))
        # Residuals are about 1/255 of the signal, which half precision would round away.
        with torch.autocast(batch.device.type, enabled=False):
            x = (batch.flip(1) if self.to_rgb else batch).float().div_(255)
            x = self.feature(x) if len(x) else x
        # The samples stay on the CPU: the head moves their labels in one piece.
        return {"inputs": x, "data_samples": data.get("data_samples")}

    def _batch(self, inputs: Tensor | Sequence[Tensor]) -> Tensor:
        name = type(self).__name__
        if not isinstance(inputs, Tensor):
            if len({image.shape for image in inputs}) > 1:
                raise InputError(f"{name} takes images of one size: add a crop to the pipeline.")
            inputs = torch.stack(list(inputs))
        if inputs.dtype != torch.uint8 or inputs.ndim != 4 or inputs.shape[1] != 3:
            found = f"{inputs.dtype} {tuple(inputs.shape)}"
            raise InputError(f"{name} takes a uint8 batch of shape (N, 3, H, W), not {found}.")
        return inputs

    @property
    def settings(self) -> dict[str, Any]:
        """The type and every setting of the feature, defaults included, for a checkpoint."""
        names = inspect.signature(type(self)).parameters.keys() - {"to_rgb"}
        own = {name: value for name, value in vars(self).items() if name in names}
        return {"type": type(self).__name__, **own}

    def extra_repr(self) -> str:
        return ", ".join(f"{k}={v!r}" for k, v in self.settings.items() if k != "type")
