"""Importing this fills the registries of datasets, samplers and collate functions."""

from mmsid.datasets.batching import collate
from mmsid.datasets.dataset import SIDDataset
from mmsid.datasets.paired import PairedDataset
from mmsid.datasets.sampler import BalancedSampler, SIDSampler
from mmsid.datasets.videos.dataset import FaceVideoDataset

__all__ = [
    "BalancedSampler",
    "FaceVideoDataset",
    "PairedDataset",
    "SIDDataset",
    "SIDSampler",
    "collate",
]
