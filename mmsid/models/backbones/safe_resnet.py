"""The network of SAFE and NPR."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck

from mmsid.ops.folding import FoldedConvNorm, may_fold
from mmsid.ops.threads import map_on_cores
from mmsid.registry import MODELS


@MODELS.register_module()
class SAFEResNet(BaseModule):
    """A 3x3 stride-2 stem, a max pool, and the first two stages of ResNet-50.

    The output is a tuple of one map with 512 channels, at an eighth of the input's size.
    Parameters have the names of the authors' checkpoints, and lie channels-last.

    In evaluation mode under ``torch.no_grad``, batch norm is folded into the convolutions,
    unless an inner module has a hook. A CPU then takes one image at a time, which stays in its
    cache and makes a score independent of the rest of the batch.
    """

    def __init__(self, init_cfg: Any = None) -> None:
        super().__init__(init_cfg)
        self.conv1 = nn.Conv2d(3, 64, 3, stride=2, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = _stage(64, width=64, blocks=3, stride=1)
        self.layer2 = _stage(256, width=128, blocks=4, stride=2)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
        self.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> tuple[Tensor]:
        x = x.contiguous(memory_format=torch.channels_last)
        if may_fold(self):
            folded = self.folded()
            on_cpu = x.device.type == "cpu"
            return (torch.cat(map_on_cores(folded, x.split(1))) if on_cpu else folded(x),)
        return (self.layer2(self.layer1(_pool(self.bn1(self.conv1(x)).relu_()))),)

    def folded(self) -> Callable[[Tensor], Tensor]:
        """Fold the weights as they are now, so that no copy of them can go stale."""
        stem = FoldedConvNorm(self.conv1, self.bn1)
        blocks = [_fold(block) for block in (*self.layer1, *self.layer2)]

        def run(x: Tensor) -> Tensor:
            x = _pool(stem(x))
            for block in blocks:
                x = block(x)
            return x

        return run


def _pool(x: Tensor) -> Tensor:
    return F.max_pool2d(x, 3, stride=2, padding=1)


def _stage(channels: int, width: int, blocks: int, stride: int) -> nn.Sequential:
    out = width * Bottleneck.expansion
    project = nn.Sequential(nn.Conv2d(channels, out, 1, stride, bias=False), nn.BatchNorm2d(out))
    rest = (Bottleneck(out, width) for _ in range(blocks - 1))
    return nn.Sequential(Bottleneck(channels, width, stride, project), *rest)


def _fold(block: Bottleneck) -> Callable[[Tensor], Tensor]:
    narrow = FoldedConvNorm(block.conv1, block.bn1)
    mix = FoldedConvNorm(block.conv2, block.bn2)
    widen = FoldedConvNorm(block.conv3, block.bn3)
    if block.downsample is None:
        return lambda x: widen(mix(narrow(x)), shortcut=x)
    conv, norm = block.downsample
    project = FoldedConvNorm(conv, norm, relu=False)
    return lambda x: widen(mix(narrow(x)), shortcut=project(x))
