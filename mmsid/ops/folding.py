"""A convolution, its batch norm, a shortcut and a ReLU as one step."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class FoldedConvNorm:
    """Folds the norm's running statistics into the weights, for scoring without gradients.

    The weights are copied on construction, and a call may overwrite ``shortcut``.
    """

    def __init__(self, conv: nn.Conv2d, norm: nn.BatchNorm2d, relu: bool = True) -> None:
        self.conv, self.relu = conv, relu
        assert norm.running_mean is not None
        assert norm.running_var is not None
        scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
        self.weight = conv.weight * scale[:, None, None, None]
        self.bias = norm.bias - norm.running_mean * scale
        device = self.weight.device.type
        if torch.is_autocast_enabled(device):
            dtype = torch.get_autocast_dtype(device)
            self.weight, self.bias = self.weight.to(dtype), self.bias.to(dtype)
        self.on_onednn = device == "cpu" and _onednn_takes(self.weight.dtype)

    def __call__(self, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
        conv, x = self.conv, x.to(self.weight.dtype)
        shortcut = None if shortcut is None else shortcut.to(x.dtype)
        if not (self.on_onednn and _is_channels_last(x)):
            out = F.conv2d(
                x, self.weight, self.bias, conv.stride, conv.padding, conv.dilation, conv.groups
            )
            out = out if shortcut is None else out.add_(shortcut)
            return out.relu_() if self.relu else out
        # These are the kernels that torch.compile emits. F.conv2d adds and clips in passes of
        # their own, and on one thread it sends 1x1 kernels to a slower matrix product.
        args = (x, self.weight, self.bias, conv.padding, conv.stride, conv.dilation, conv.groups)
        activation = "relu" if self.relu else None
        if shortcut is None:
            return torch.ops.mkldnn._convolution_pointwise(*args, activation or "none", [], None)
        fused = torch.ops.mkldnn._convolution_pointwise_.binary
        return fused(shortcut, *args, "add", 1.0, activation, [], None)


def is_traced() -> bool:
    """Exporters and FLOP counters need the plain modules."""
    return torch.jit.is_tracing() or torch.compiler.is_compiling()


def may_fold(network: nn.Module) -> bool:
    """Whether it only scores, with no hook on an inner module that folding would pass over."""
    if network.training or torch.is_grad_enabled() or is_traced():
        return False
    inner = (module for module in network.modules() if module is not network)
    return not any(module._forward_hooks or module._forward_pre_hooks for module in inner)


def _is_channels_last(x: Tensor) -> bool:
    """For other input, an empty batch included, the fused kernel falls back to one without bf16."""
    return x.numel() > 0 and x.stride(1) == 1 and not x.is_contiguous()


def _onednn_takes(dtype: torch.dtype) -> bool:
    if not (torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled):
        return False
    if dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return dtype == torch.float32
