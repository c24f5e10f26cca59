"""A detector's Grad-CAM at a named layer, and the reference map that a checkpoint stores."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from mmsid.engine.hardware import without_tf32
from mmsid.errors import require, some
from mmsid.ops import attention

LAYER = "backbone.conv3"
CHUNK_SIZE = 8
_ENTRY = "attention"


def find_layer(model: nn.Module, name: str) -> nn.Module:
    """The layer of the model's backbone that has this dotted name."""
    layers = {n: layer for n, layer in model.named_modules() if n.split(".")[0] == "backbone"}
    last = [n for n in reversed(layers) if n.count(".") == 1]
    require(
        name in layers,
        f"The model's backbone has no layer {name!r}. Set the hook's layer to one such as "
        f"{some(last)}.",
    )
    return layers[name]


def private_copy(model: nn.Module) -> nn.Module:
    """A copy in evaluation mode that DDP does not watch, and whose norms talk to no other rank."""
    twin = copy.deepcopy(model).eval()
    for module in twin.modules():
        if isinstance(module, nn.SyncBatchNorm):
            vars(module)["forward"] = partial(_BatchNorm.forward, module)
    return twin


@contextmanager
def full_precision(model: nn.Module) -> Iterator[None]:
    """Enable gradients and leave autocast and TF32, whatever the caller has set."""
    device = next(model.parameters()).device.type
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast(device, enabled=False),
        without_tf32(),
    ):
        yield


def prepare(model: nn.Module, frames: Tensor) -> Tensor:
    """Take uint8 frames to the backbone's input, as in testing, so with no MFR."""
    inputs = model.get_submodule("data_preprocessor")({"inputs": frames}, False)["inputs"]
    return inputs.to(next(model.parameters()).dtype)


def two_logits(model: nn.Module, x: Tensor) -> Tensor:
    """The logits of real and fake. A head's one logit is shared evenly between them."""
    logits = model(x, mode="tensor")
    return torch.cat((-logits, logits), 1) / 2 if logits.shape[1] == 1 else logits


def attention_maps(model: nn.Module, layer: str, x: Tensor) -> Tensor:
    """The Grad-CAM of each prepared frame, for a model in evaluation mode."""
    return attention.grad_cam(partial(two_logits, model), find_layer(model, layer), x)


def reference_attention(
    model: nn.Module, frames: Tensor, layer: str = LAYER, chunk_size: int = CHUNK_SIZE
) -> Tensor:
    """The model's mean Grad-CAM on uint8 frames, of shape (H, W). The model is left alone."""
    with full_precision(model):
        twin = private_copy(model)
        chunks = prepare(twin, frames).split(chunk_size)
        return attention.mean_attention(partial(attention_maps, twin, layer), chunks)


def store_attention(checkpoint: dict[str, Any], layer: str, mean_map: Tensor) -> None:
    """Put a layer's reference map among a checkpoint's top-level entries."""
    checkpoint.setdefault(_ENTRY, {})[layer] = mean_map.float().cpu()


def stored_attention(checkpoint: Mapping[str, Any]) -> dict[str, Tensor]:
    """The reference maps among a checkpoint's top-level entries, by layer. There may be none."""
    maps = checkpoint.get(_ENTRY, {})
    require(
        isinstance(maps, dict) and all(map(_is_map, maps.values())),
        "The checkpoint's attention map is damaged.",
    )
    return maps


def _is_map(value: object) -> bool:
    if not (isinstance(value, Tensor) and value.ndim == 2 and value.numel()):
        return False
    return bool(value.isfinite().all())
