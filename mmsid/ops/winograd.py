"""Wide 3x3 convolutions by Winograd's method, which takes a fraction of the multiplications."""

from functools import partial

import torch
from torch import Tensor, nn

_LEAST_CHANNELS = 64  # With fewer, the transforms cost more than they save.


def use_winograd(network: nn.Module) -> bool:
    """Send a CPU network's fp32 convolutions to PyTorch's NNPACK, if this processor runs it.

    PyTorch itself would choose oneDNN's direct kernels. Only the rounding differs.
    """
    if not torch.backends.nnpack.is_available():
        return False
    for conv in network.modules():
        if (
            type(conv) is nn.Conv2d
            and (conv.kernel_size, conv.stride, conv.dilation) == ((3, 3), (1, 1), (1, 1))
            and (conv.padding, conv.padding_mode, conv.groups) == ((1, 1), "zeros", 1)
            and min(conv.in_channels, conv.out_channels) >= _LEAST_CHANNELS
        ):
            vars(conv)["forward"] = partial(_convolve, conv)
    return True


def _convolve(conv: nn.Conv2d, x: Tensor) -> Tensor:
    return torch._nnpack_spatial_convolution(x.contiguous(), conv.weight, conv.bias, (1, 1))
