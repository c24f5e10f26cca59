"""Autoencoders whose round trip of a real image is a fake with the same content."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn

from mmsid.errors import InputError, require

_REVISIONS = {
    "stabilityai/sd-vae-ft-mse": "31f26fdeee1355a5c34592e401dd41e45d25a493",
    "stabilityai/sdxl-vae": "6f5909a7e596173e25d4e97b07fd19cdf9611c76",
}


def load_autoencoder(name: str) -> nn.Module:
    """One of diffusers' image autoencoders, from a folder or the Hugging Face hub."""
    try:
        import diffusers
    except ImportError as error:
        raise InputError("This needs diffusers: pip install 'mmsid[synthesize]'.") from error

    diffusers.utils.logging.set_verbosity_error()
    where = {} if Path(name).is_dir() else {"revision": _REVISIONS.get(name)}
    try:
        kind = str(diffusers.AutoencoderKL.load_config(name, **where)["_class_name"])
        require(kind.startswith("Autoencoder") or kind == "VQModel", f"it is a {kind}")
        return getattr(diffusers, kind).from_pretrained(name, use_safetensors=True, **where)
    except Exception as error:  # The hub's client raises another family in each version.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot load the autoencoder {name}: {reason}.") from error


class RoundTrip:
    """Encodes and decodes RGB uint8 images, with no diffusion step and nothing random."""

    def __init__(self, autoencoder: Any, device: str, precision: str) -> None:
        self.device = torch.device(device)
        self.dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        self.autoencoder = nn.Module.to(autoencoder.eval(), self.device, self.dtype)
        nn.Module.to(self.autoencoder, memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(self, img: np.ndarray) -> np.ndarray:
        x = torch.from_numpy(img).to(self.device).permute(2, 0, 1)[None] / 127.5 - 1
        x = x.to(self.dtype).contiguous(memory_format=torch.channels_last)
        decoded = (self.autoencoder(x).sample[0].float().permute(1, 2, 0) + 1) * 127.5
        require(
            decoded.shape == img.shape and bool(decoded.isfinite().all()),
            f"The autoencoder did not give back a {img.shape[1]}x{img.shape[0]} image.",
        )
        fake = decoded.round().clamp(0, 255).byte().contiguous().cpu().numpy()
        if (img == img[..., :1]).all():  # A tint would give the fake of a grey image away.
            return cv2.cvtColor(cv2.cvtColor(fake, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return fake
