"""Autoencoders whose round trip of a real image is a fake with the same content."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn

from mmsid.errors import ImageError, InputError, blame, require, some
from mmsid.ops.winograd import use_winograd

_REVISIONS = {
    "stabilityai/sd-vae-ft-mse": "31f26fdeee1355a5c34592e401dd41e45d25a493",
    "stabilityai/sdxl-vae": "6f5909a7e596173e25d4e97b07fd19cdf9611c76",
}


def load_autoencoder(name: str) -> nn.Module:
    """One of diffusers' image autoencoders, from a folder or the Hugging Face hub.

    Of a pipeline, this is the one in ``vae/``. Only safetensors are read, so no code runs.
    """
    try:
        import diffusers
    except ImportError as error:
        raise InputError("This needs diffusers: pip install 'mmsid[synthesize]'.") from error

    diffusers.utils.logging.set_verbosity_error()
    where = {} if Path(name).is_dir() else {"revision": _REVISIONS.get(name)}
    try:
        try:
            config = diffusers.AutoencoderKL.load_config(name, **where)
        except OSError:
            where["subfolder"] = "vae"
            config = diffusers.AutoencoderKL.load_config(name, **where)
        kind = config.get("_class_name", "model of another library")
        require(kind.startswith("Autoencoder") or kind == "VQModel", f"it is a {kind}")
        autoencoder, loading = getattr(diffusers, kind).from_pretrained(
            name, use_safetensors=True, output_loading_info=True, **where
        )
        missing = sorted(loading["missing_keys"])  # Diffusers would leave them random.
        require(not missing, f"its weights lack {some(missing, most=2)}")
    except Exception as error:  # The hub's client raises another family in each version.
        raise InputError(f"Cannot load the autoencoder {name}: {_reason(error)}.") from error
    return autoencoder


class RoundTrip:
    """Encodes and decodes RGB uint8 images, with no diffusion step and nothing random."""

    def __init__(self, autoencoder: Any, device: str, precision: str) -> None:
        self.dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        with blame(f"Cannot use the device {device}"):
            self.device = torch.device(device)
            self.autoencoder = nn.Module.to(autoencoder.eval(), self.device, self.dtype)
        by_winograd = (
            self.device.type == "cpu" and precision == "fp32" and use_winograd(autoencoder)
        )
        self._layout = torch.contiguous_format if by_winograd else torch.channels_last
        nn.Module.to(self.autoencoder, memory_format=self._layout)

    def __call__(self, img: np.ndarray) -> np.ndarray:
        return self.batch([img])[0]

    @torch.inference_mode()
    def batch(self, imgs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The fakes of images of one size, in one pass.

        Raises:
            ImageError: The autoencoder cannot take this size, or the device lacks the memory.
        """
        pixels = np.stack(imgs)
        try:
            x = torch.from_numpy(pixels).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1
            decoded = self.autoencoder(x.to(self.dtype, memory_format=self._layout)).sample
            decoded = (decoded.float().permute(0, 2, 3, 1) + 1) * 127.5
            require(decoded.shape == pixels.shape, "it gave back another size")
            require(decoded.isfinite().all(), "its values overflowed")
        except (RuntimeError, ValueError) as error:
            size = f"{pixels.shape[2]}x{pixels.shape[1]}"
            message = f"The autoencoder failed on a {size} image: {_reason(error)}."
            raise ImageError(message) from error
        fakes = decoded.round().clamp(0, 255).byte().contiguous().cpu().numpy()
        return [_grey_if_grey(img, fake) for img, fake in zip(imgs, fakes, strict=True)]


def _grey_if_grey(img: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """A tint would give the fake of a grey image away."""
    if (img == img[..., :1]).all():
        return cv2.cvtColor(cv2.cvtColor(fake, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return fake


def _reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
