"""Transforms of ``results['img']``, an HWC uint8 array."""

from mmsid.datasets.transforms.compression import MatchJPEG, RandomJPEG, RandomWebP
from mmsid.datasets.transforms.geometry import (
    CenterCrop,
    RandomCrop,
    RandomFlip,
    RandomQuarterTurn,
    RandomRescale,
    RandomRotation,
)
from mmsid.datasets.transforms.loading import LoadImage
from mmsid.datasets.transforms.packing import PackInputs
from mmsid.datasets.transforms.pixels import (
    ColorJitter,
    RandomGaussianBlur,
    RandomMask,
)
from mmsid.datasets.transforms.resize import Resize
from mmsid.datasets.transforms.self_blend import SelfBlend

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "LoadImage",
    "MatchJPEG",
    "PackInputs",
    "RandomCrop",
    "RandomFlip",
    "RandomGaussianBlur",
    "RandomJPEG",
    "RandomMask",
    "RandomQuarterTurn",
    "RandomRescale",
    "RandomRotation",
    "RandomWebP",
    "Resize",
    "SelfBlend",
]
