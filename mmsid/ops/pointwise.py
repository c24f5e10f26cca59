"""A 1x1 convolution that stays on oneDNN."""

import torch.nn.functional as F
from torch import Tensor, nn

from mmsid.ops.folding import is_traced


class PointwiseConv(nn.Conv2d):
    """``nn.Conv2d`` with a 1x1 kernel and no bias.

    On one CPU thread, PyTorch sends such a kernel on fewer than 16 images to a slower matrix
    product, unless it is dilated. Dilation changes only the rounding of a 1x1 kernel.
    FAC magnifies that, so its released mode's channels-first input takes the stock kernel.
    """

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        as_stock = not x.is_cpu or is_traced() or x.is_contiguous()
        return F.conv2d(x, self.weight, dilation=1 if as_stock else 2)
