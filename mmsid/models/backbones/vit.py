"""Vision transformers from timm, for linear probes."""

from typing import Any, Self

from torch import Tensor

from mmsid.errors import InputError, require
from mmsid.models.backbones.pretrained import Pretrained, TimmBackbone
from mmsid.ops.dinov2 import to_timm_names
from mmsid.registry import MODELS

_MAX_SIDE = 1024


@MODELS.register_module()
class ViT(TimmBackbone):
    """A plain vision transformer without its classifier, for square crops of one size.

    The output is a tuple of one vector an image: the class token, or whatever else timm pools.

    Args:
        name: An entry of ``timm.list_models(module="vision_transformer")``.
        img_size: The side of the crops, a multiple of the patch size.
        pretrained: True for timm's default weights, an entry of ``timm.list_pretrained()``,
            ``facebook/dinov2-small``, or a file. Only :meth:`init_weights` reads it.
        frozen: Whether the weights take no gradients and stay in evaluation mode.
    """

    def __init__(
        self,
        name: str = "vit_small_patch14_dinov2",
        img_size: int = 224,
        pretrained: Pretrained = False,
        frozen: bool = True,
        init_cfg: Any = None,
    ) -> None:
        import timm  # Slow to import, and the other detectors do without it.

        super().__init__(name, pretrained, init_cfg)
        # timm would fetch or read whatever a name with a prefix points at.
        require(
            name in timm.list_models(module="vision_transformer"),
            f"ViT: name must be in timm.list_models(module='vision_transformer'), not {name!r}. "
            "Name the weights in pretrained.",
        )
        require(
            isinstance(img_size, int) and 0 < img_size <= _MAX_SIDE,
            f"ViT: img_size must be a whole number from 1 to {_MAX_SIDE}, not {img_size!r}.",
        )
        vit: Any = timm.create_model(name, num_classes=0, img_size=img_size)
        self.vit, patch = vit, vit.patch_embed.patch_size[0]
        require(
            img_size % patch == 0, f"ViT: img_size must be a multiple of {patch}, not {img_size}."
        )
        self.img_size, self.frozen = img_size, frozen
        self.vit.requires_grad_(not frozen)
        self.train()

    def fitted(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """Pretrained weights under the names and in the shapes that ``vit`` has."""
        from timm.models.vision_transformer import checkpoint_filter_fn

        # This fits the position embedding to img_size, as transformers does it for DINOv2.
        return checkpoint_filter_fn(to_timm_names(state), self.vit, antialias=False)

    def load_pretrained(self, state: dict[str, Tensor]) -> None:
        self.vit.load_state_dict(self.fitted(state))

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.frozen)

    def forward(self, x: Tensor) -> tuple[Tensor]:
        side = self.img_size
        if not x.numel():  # Every image was broken, and the other ranks still await gradients.
            return (self.vit(x.new_zeros(1, 3, side, side))[:0],)
        if x.shape[-2:] != (side, side):
            raise InputError(
                f"ViT takes {side}x{side} crops, not {x.shape[-1]}x{x.shape[-2]}. "
                "Give model.backbone.img_size and the pipelines' crops one size."
            )
        return (self.vit(x),)
