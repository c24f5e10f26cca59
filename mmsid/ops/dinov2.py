"""Give DINOv2's weights, as the transformers library saves them, timm's names."""

import torch
from torch import Tensor

_NAMES = {
    "embeddings.cls_token": "cls_token",
    "embeddings.position_embeddings": "pos_embed",
    "embeddings.patch_embeddings.projection": "patch_embed.proj",
    "encoder.layer.": "blocks.",
    "attention.output.dense": "attn.proj",
    "attention.attention.query": "attn.qkv",
    "layer_scale": "ls",
    "lambda1": "gamma",
    "layernorm": "norm",
}
# Keys and values join their queries, and the mask token serves pretraining alone.
_DROPPED = (".attention.key.", ".attention.value.", "embeddings.mask_token")


def to_timm_names(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Convert a ``Dinov2Model`` state dict. Any other is returned as it is."""
    if "embeddings.cls_token" not in state:
        return state
    converted = {}
    for key, value in state.items():
        if any(part in key for part in _DROPPED):
            continue
        if ".query." in key:
            value = torch.cat([state[key.replace("query", p)] for p in ("query", "key", "value")])
        for theirs, timms in _NAMES.items():
            key = key.replace(theirs, timms)
        converted[key] = value
    return converted
