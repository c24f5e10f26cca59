"""Grad-CAM as ACMF uses it, and the gradient of its consistency loss in bounded memory."""

from collections.abc import Callable, Sequence, Sized
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmsid.errors import InputError, require

Chunk = TypeVar("Chunk", bound=Sized)


def grad_cam(logits_of: Callable[[Tensor], Tensor], layer: nn.Module, x: Tensor) -> Tensor:
    """Each image's map for its top logit, of shape (N, H, W), scaled to [0, 1] with no ReLU.

    The network must be in evaluation mode, where one backward pass from the logits to ``layer``
    gives every image's channel weights. These are constants. With gradients enabled, the maps
    are differentiable through the activations; without, only the network's tail keeps a graph.
    """
    seen: list[Tensor] = []

    def keep(_layer: nn.Module, _inputs: object, output: object) -> Tensor:
        if not (isinstance(output, Tensor) and output.ndim == 4):
            raise InputError(f"Grad-CAM needs feature maps, and {type(layer).__name__} gives none.")
        torch.set_grad_enabled(True)
        seen.append(output if output.requires_grad else output.detach().requires_grad_())
        return seen[-1].clone()  # The next step may be an in-place ReLU.

    # The first context puts back the mode that `keep` changes.
    with torch.set_grad_enabled(torch.is_grad_enabled()), layer.register_forward_hook(keep):
        top = logits_of(x).amax(1).sum()
    require(len(seen) == 1, f"Grad-CAM needs a layer that runs once, not {len(seen)} times.")
    (slopes,) = torch.autograd.grad(top, seen)
    maps = (slopes.mean((2, 3), keepdim=True) * seen[0]).sum(1, keepdim=True)
    maps = enlarge(maps[:, 0], x.shape[-2:])
    low = maps.amin((1, 2), keepdim=True)
    span = maps.amax((1, 2), keepdim=True) - low
    return (maps - low) / span.masked_fill(span == 0, 1)  # A flat map becomes zeros.


def enlarge(maps: Tensor, size: Sequence[int]) -> Tensor:
    """Resize (N, h, w) maps bilinearly, with aligned corners.

    Two matrix products do it, since the gradient of ``interpolate`` varies between runs on CUDA.
    """
    down, across = (
        F.interpolate(torch.eye(old).to(maps)[None], new, mode="linear", align_corners=True)[0]
        for old, new in zip(maps.shape[1:], size, strict=True)
    )
    return down.T @ maps @ across


@torch.no_grad()
def mean_attention(attend: Callable[[Chunk], Tensor], chunks: Sequence[Chunk]) -> Tensor:
    """The mean of the maps that ``attend`` gives for each chunk of images."""
    return torch.stack([attend(chunk).sum(0) for chunk in chunks]).sum(0) / _count(chunks)


def consistency_backward(
    attend: Callable[[Chunk], Tensor], chunks: Sequence[Chunk], target: Tensor
) -> None:
    """Add the gradient of ``mse_loss(mean map, target)``, holding one chunk's graph at a time.

    The loss's slope at the mean is known only after every image is seen. So all chunks but the
    last run twice: without a graph to find the slope, then with one to carry it back.
    """
    *rest, last = chunks
    seen = mean_attention(attend, rest) * _count(rest) if rest else 0
    total = attend(last).sum(0)
    count = _count(chunks)
    slope = ((total.detach() + seen) / count - target) * (2 / target.numel() / count)
    total.backward(slope)
    for chunk in rest:
        attend(chunk).sum(0).backward(slope)


def _count(chunks: Sequence[Sized]) -> int:
    return sum(map(len, chunks))
