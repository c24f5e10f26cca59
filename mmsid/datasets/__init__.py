"""Labelled images from folders and manifests, and their way into batches."""

from mmsid.datasets.batching import collate
from mmsid.datasets.dataset import SIDDataset
from mmsid.datasets.sampler import SIDSampler

__all__ = ["SIDDataset", "SIDSampler", "collate"]
