"""The parts of a detector, for MMPretrain's ``ImageClassifier``."""

from mmsid.models.backbones.adapted_vit import AdaptedViT
from mmsid.models.backbones.freqnet import FreqNet
from mmsid.models.backbones.resnet50 import ResNet50
from mmsid.models.backbones.safe_resnet import SAFEResNet
from mmsid.models.backbones.vit import ViT
from mmsid.models.backbones.xception import Xception
from mmsid.models.data_preprocessors.base import PixelPreprocessor
from mmsid.models.data_preprocessors.features import (
    DCTPreprocessor,
    DWTPreprocessor,
    EdgePreprocessor,
    FFTPreprocessor,
    NPRPreprocessor,
)
from mmsid.models.data_preprocessors.mfr import MFRPreprocessor
from mmsid.models.data_preprocessors.normalize import NormalizePreprocessor
from mmsid.models.heads.sid_head import SIDHead

__all__ = [
    "AdaptedViT",
    "DCTPreprocessor",
    "DWTPreprocessor",
    "EdgePreprocessor",
    "FFTPreprocessor",
    "FreqNet",
    "MFRPreprocessor",
    "NPRPreprocessor",
    "NormalizePreprocessor",
    "PixelPreprocessor",
    "ResNet50",
    "SAFEResNet",
    "SIDHead",
    "ViT",
    "Xception",
]
