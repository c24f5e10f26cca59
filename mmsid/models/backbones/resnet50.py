"""The network of CNNDetection."""

from typing import Any

from mmsid.models.backbones.pretrained import Pretrained, TimmConvNet
from mmsid.registry import MODELS


@MODELS.register_module()
class ResNet50(TimmConvNet):
    """timm's ``resnet50``, which is torchvision's: 2048 channels at a 32nd of the input's size.

    Args:
        pretrained: True for timm's default ImageNet weights, a name such as
            ``resnet50.tv_in1k``, or a file. Only :meth:`init_weights` reads it.
    """

    def __init__(self, pretrained: Pretrained = False, init_cfg: Any = None) -> None:
        super().__init__("resnet50", pretrained, init_cfg)
