"""Transforms of ``results['img']``, an HWC uint8 array."""

from mmsid.datasets.transforms.geometry import (
    CenterCrop,
    RandomCrop,
    RandomFlip,
    RandomRescale,
    RandomRotation,
)
from mmsid.datasets.transforms.loading import LoadImage
from mmsid.datasets.transforms.packing import PackInputs
from mmsid.datasets.transforms.pixels import (
    ColorJitter,
    RandomGaussianBlur,
    RandomJPEG,
    RandomMask,
)
from mmsid.datasets.transforms.resize import Resize
from mmsid.datasets.transforms.self_blend import SelfBlend

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "LoadImage",
    "PackInputs",
    "RandomCrop",
    "RandomFlip",
    "RandomGaussianBlur",
    "RandomJPEG",
    "RandomMask",
    "RandomRescale",
    "RandomRotation",
    "Resize",
    "SelfBlend",
]
