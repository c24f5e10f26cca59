"""The network of ACMF."""

import os
from pathlib import Path
from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor

from mmsid.errors import InputError, blame, require
from mmsid.ops.pointwise import PointwiseConv
from mmsid.registry import MODELS

_TIMM_NAME = "legacy_xception"
_CLASSIFIER = ("global_pool", "fc", "last_linear")


@MODELS.register_module()
class Xception(BaseModule):
    """timm's ``legacy_xception`` without its classifier.

    The output is a tuple of one map with 2048 channels, at a 32nd of the input's size.
    Parameters have timm's names, and lie channels-last.

    Args:
        pretrained: True for timm's ImageNet weights, or a file that holds them. Only
            :meth:`init_weights` reads them, so building the network never downloads.
    """

    def __init__(
        self, pretrained: bool | str | os.PathLike[str] = False, init_cfg: Any = None
    ) -> None:
        import timm  # Slow to import, and the other detectors do without it.

        super().__init__(init_cfg)
        require(
            isinstance(pretrained, bool | str | os.PathLike),
            f"Xception: pretrained must be True, False or a file, not {pretrained!r}.",
        )
        self.pretrained = pretrained
        for name, layer in timm.create_model(_TIMM_NAME, num_classes=0).named_children():
            if name not in _CLASSIFIER:
                self.add_module(name, layer)
        for name, conv in list(self.named_modules()):
            if name.endswith(".pointwise"):
                faster = PointwiseConv(conv.in_channels, conv.out_channels)
                faster.weight = conv.weight
                self.set_submodule(name, faster)
        self.to(memory_format=torch.channels_last)

    def init_weights(self) -> None:
        super().init_weights()
        if not self.pretrained:
            return
        state = _download() if self.pretrained is True else _read(Path(self.pretrained))
        with blame(f"Xception: pretrained={self.pretrained} does not fit timm's {_TIMM_NAME}"):
            self.load_state_dict(
                {key: value for key, value in state.items() if key.split(".")[0] not in _CLASSIFIER}
            )

    def forward(self, x: Tensor) -> tuple[Tensor]:
        for layer in self.children():
            x = layer(x)
        return (x,)


def _download() -> dict[str, Tensor]:
    import timm
    from timm.models.xception import default_cfgs

    try:
        return timm.create_model(_TIMM_NAME, pretrained=True).state_dict()
    except Exception as error:  # Each of timm's sources fails in its own way.
        url = default_cfgs[_TIMM_NAME].default.url
        raise InputError(
            f"Cannot download Xception's ImageNet weights ({error}). Fetch {url} and pass "
            "--cfg-options model.backbone.pretrained=FILE, or train from random weights with "
            "model.backbone.pretrained=False."
        ) from error


def _read(path: Path) -> dict[str, Tensor]:
    from timm.models import load_state_dict

    path = path.expanduser()
    require(path.is_file(), f"Xception: there is no file {path} of pretrained weights.")
    try:
        return dict(load_state_dict(str(path), weights_only=True))
    except Exception as error:  # Unpickling a damaged file raises many kinds of error.
        raise InputError(f"Xception: {path} is damaged, or holds more than weights.") from error
