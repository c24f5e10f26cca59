"""Sturdy's backbone: a frozen vision transformer with low-rank adapters, run on tiles."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmsid.errors import InputError, require
from mmsid.models.backbones.pretrained import Pretrained
from mmsid.models.backbones.vit import ViT
from mmsid.registry import MODELS

_MAX_RANK = 256


class LowRankLinear(nn.Module):
    """A frozen linear layer whose weight gains ``up @ down`` (LoRA). That starts at zero."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        bound = layer.in_features**-0.5
        self.down = nn.Parameter(torch.empty(rank, layer.in_features).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # A graph's runtime forms the sum once, as it loads.
            return F.linear(x, self.weight + self.up @ self.down, self.bias)
        rows = x.flatten(0, -2)
        out, low = F.linear(rows, self.weight, self.bias), F.linear(rows, self.down)
        return out.addmm_(low, self.up.T.to(low.dtype)).unflatten(0, x.shape[:-1])


@MODELS.register_module()
class AdaptedViT(ViT):
    """Cuts its input into tiles, so that it can train on one small tile and score several.

    The output is a tuple of one map, with a place for each patch: the normalised tokens of
    ``layers``, side by side. Only the adapters and the last batch norm train.

    Args:
        name: As in :class:`ViT`, as is ``pretrained``.
        img_size: The side of a tile. Each side of the input is a multiple of it.
        rank: Of the adapters on each block's linear layers. 0 leaves them out.
        layers: The blocks to read, from 0. Later ones are dropped.
    """

    def __init__(
        self,
        name: str = "vit_small_patch14_dinov2",
        img_size: int = 112,
        pretrained: Pretrained = False,
        rank: int = 8,
        layers: Sequence[int] = (2, 5, 8, 11),
        init_cfg: Any = None,
    ) -> None:
        super().__init__(name, img_size, pretrained, frozen=False, init_cfg=init_cfg)
        require(
            isinstance(rank, int) and 0 <= rank <= _MAX_RANK,
            f"AdaptedViT: rank must be a whole number from 0 to {_MAX_RANK}, not {rank!r}.",
        )
        depth = len(self.vit.blocks)
        require(
            isinstance(layers, Sequence) and layers and set(layers) <= set(range(depth)),
            f"AdaptedViT: layers must list blocks from 0 to {depth - 1}, not {layers!r}.",
        )
        self.layers = frozenset(layers)
        self.vit.blocks = self.vit.blocks[: max(layers) + 1]
        self.vit.requires_grad_(False)
        for path, layer in list(self.vit.blocks.named_modules()):
            if rank and isinstance(layer, nn.Linear):
                self.vit.blocks.set_submodule(path, LowRankLinear(layer, rank))
        self.norm = nn.BatchNorm2d(self.vit.embed_dim * len(self.layers))

    def load_pretrained(self, state: dict[str, Tensor]) -> None:
        own, fitted = self.vit.state_dict(), self.fitted(state)
        self.vit.load_state_dict(
            {key: own[key] if key.endswith((".down", ".up")) else fitted[key] for key in own}
        )

    def forward(self, x: Tensor) -> tuple[Tensor]:
        side, (height, width) = self.img_size, x.shape[-2:]
        if not x.numel():  # Every image was broken, and the other ranks still await gradients.
            return (self.norm(self._tokens(x.new_zeros(1, 3, side, side))[:0].mT[..., None]),)
        if height % side or width % side:
            raise InputError(
                f"AdaptedViT takes whole tiles of {side}x{side}, not {width}x{height}. "
                "Make the pipelines' last crops a multiple of model.backbone.img_size."
            )
        rows, columns, cells = height // side, width // side, self.vit.patch_embed.grid_size[0]
        tiles = x.reshape(-1, 3, rows, side, columns, side).permute(0, 2, 4, 1, 3, 5)
        tokens = self._tokens(tiles.reshape(-1, 3, side, side))
        places = tokens.view(-1, rows, columns, cells, cells, tokens.shape[-1]).transpose(2, 3)
        places = places.reshape(-1, rows * cells, columns * cells, tokens.shape[-1])
        return (self.norm(places.permute(0, 3, 1, 2)),)

    def _tokens(self, tiles: Tensor) -> Tensor:
        x, read = self.vit.norm_pre(self.vit._pos_embed(self.vit.patch_embed(tiles))), []
        for index, block in enumerate(self.vit.blocks):
            # On a CPU, the fused kernel makes a bf16 training step on tiles half as long again.
            block.attn.fused_attn = x.is_cuda
            x = block(x)
            if index in self.layers:
                read.append(F.layer_norm(x[:, self.vit.num_prefix_tokens :], x.shape[-1:]))
        return torch.cat(read, 2)
