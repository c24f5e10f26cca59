"""The network of FreqNet."""

from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmsid.models.backbones.safe_resnet import SAFEResNet
from mmsid.ops.freqnet import drop_central_band, even_and_odd
from mmsid.registry import MODELS


@MODELS.register_module()
class FreqNet(BaseModule):
    """The first two stages of ResNet-50, with two frequency blocks before each.

    The output is a tuple of one map with 512 channels, at a 16th of the input's size. The
    frequency blocks stay in fp32 under autocast.

    The design follows forks of the authors' code and has their paper's parameter count. It is
    not confirmed against their weights, which it does not load.
    """

    def __init__(self, init_cfg: Any = None) -> None:
        super().__init__(init_cfg)
        stages = SAFEResNet()
        self.frequency1 = nn.Sequential(
            _FrequencyBlock(3, 64, stride=1, filter_channels=True),
            _FrequencyBlock(64, 64, stride=2, filter_channels=True),
        )
        self.layer1 = stages.layer1
        self.frequency2 = nn.Sequential(
            _FrequencyBlock(256, 256, stride=1, filter_channels=False),
            _FrequencyBlock(256, 256, stride=2, filter_channels=False),
        )
        self.layer2 = stages.layer2

    def forward(self, x: Tensor) -> tuple[Tensor]:
        x = self.layer1(F.max_pool2d(self.frequency1(x), 3, stride=2, padding=1))
        return (self.layer2(self.frequency2(x)),)


class _FrequencyBlock(nn.Module):
    """A spatial high-pass, a projection, perhaps a channel high-pass, a spectral convolution."""

    def __init__(self, channels: int, width: int, stride: int, filter_channels: bool) -> None:
        super().__init__()
        self.filter_channels = filter_channels
        self.project = nn.Conv2d(channels, width, 1, stride)
        self.real = nn.Conv2d(width, width, 1, bias=False)
        self.imaginary = nn.Conv2d(width, width, 1, bias=False)
        for parameter in self.project.parameters():
            nn.init.normal_(parameter)
        for conv in (self.real, self.imaginary):
            nn.init.kaiming_normal_(conv.weight, mode="fan_out", nonlinearity="relu")

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            x = drop_central_band(x.to(self.project.weight.dtype), dims=(2, 3)).relu()
            x = self.project(x).relu()
            if self.filter_channels:
                x = drop_central_band(x, dims=(1,)).relu()
            even, odd = even_and_odd(x)
            return (self.real(even) + self.imaginary(odd)).relu()
