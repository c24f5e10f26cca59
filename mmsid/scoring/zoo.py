"""The models that can be asked for by name."""

import hashlib
import http.client
import urllib.request
from pathlib import Path
from typing import NamedTuple

from mmsid.errors import InputError, require
from mmsid.io.atomic import write_atomically
from mmsid.io.cache import cache_folder

DEFAULT = "sturdy"
_SHIPPED = Path(__file__).parents[1] / "weights"
_MOST_BYTES = 200_000_000
_GITHUB = "https://raw.githubusercontent.com"
_NEVER_REAL = (
    "Trained on ProGAN. It cannot tell a compressed fake from a real image, so it says fake or "
    "unsure, never real, until you calibrate it or give a threshold."
)


class Entry(NamedTuple):
    """A published checkpoint. ``blob`` is the git blob id that verifies its download.

    An entry without one ships in the package.
    """

    purpose: str
    preprocessing: str
    limits: str
    licence: str
    source: str
    blob: str = ""


ZOO = {
    "sturdy": Entry(
        purpose="AI-generated images, compressed or not: our own detector",
        preprocessing="The middle 224x224 pixels, never resized; four tiles through DINOv2-small",
        limits="Trained on 1,699 crops. On new sources it is unsure of half the images, and "
        "weakest on GANs and pixel diffusion. Its error rates are estimates: calibrate it on your "
        "own data before you act on a verdict.",
        licence="For non-commercial use, as part of its training data is, and not under the "
        "code's licence. Train it on your own data with `mmsid retrain DATA`.",
        source="In the package, on facebook/dinov2-small (Apache-2.0, 88 MB), which is fetched "
        "once from the Hugging Face hub",
    ),
    "safe": Entry(
        purpose="AI-generated images: SAFE, with its authors' weights",
        preprocessing="The middle 256x256 pixels, never resized; the HH band of a bior1.3 wavelet",
        limits=_NEVER_REAL,
        licence="Apache-2.0",
        source=f"{_GITHUB}/Ouxiang-Li/SAFE/722620a6a6c1acae5bfbc580c9b0a295f64b7a87"
        "/checkpoint/checkpoint-best.pth",
        blob="21e7aceb520a44ffcdf09234aae8f02b5986f80a",
    ),
    "npr": Entry(
        purpose="AI-generated images: NPR, with its authors' weights",
        preprocessing="The middle 256x256 pixels, never resized; differences within 2x2 cells",
        limits=_NEVER_REAL,
        licence="None stated by its authors",
        source=f"{_GITHUB}/chuangchuangtan/NPR-DeepfakeDetection"
        "/73cde1ced21291bfb504a2add2b53fbe99c4f433/model_epoch_last_3090.pth",
        blob="f3efe21a3cb98da75b50451c3891ad0d2fa9fb2b",
    ),
}


def list_models() -> list[str]:
    """The names that ``--model`` and :func:`get_model` take."""
    return list(ZOO)


def locate(model: str | Path) -> tuple[str, Path]:
    """The name and the file of a zoo entry or a checkpoint. An entry is fetched on first use."""
    if isinstance(model, str) and model.lower() in ZOO:
        return model.lower(), _fetch(model.lower())
    path = Path(model).expanduser()
    require(path.is_file(), f"The model {model} is neither a file nor one of: {', '.join(ZOO)}.")
    return path.name, path


def _fetch(name: str) -> Path:
    entry = ZOO[name]
    if not entry.blob:
        return _SHIPPED / f"{name}.safetensors"
    path = cache_folder() / "weights" / f"{name}-{entry.blob[:12]}.pth"
    if path.is_file() and _blob_id(path.read_bytes()) == entry.blob:
        return path
    by_hand = f"Fetch {entry.source} and pass it as --model FILE."
    try:
        with urllib.request.urlopen(entry.source, timeout=30) as response:
            content = response.read(_MOST_BYTES)
    except (OSError, http.client.HTTPException) as error:
        raise InputError(f"Cannot download the model {name} ({error}). {by_hand}") from error
    require(
        _blob_id(content) == entry.blob, f"The download of {name} has the wrong hash. {by_hand}"
    )
    try:
        write_atomically(path, content)
    except InputError as error:
        raise InputError(f"{error} Set MMSID_CACHE to a folder that can be written.") from error
    return path


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()
