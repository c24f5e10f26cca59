"""Labelled images and face videos from folders and manifests, and their way into batches.

Listing them needs no torch, so the registered parts are imported on first use.
"""

from typing import TYPE_CHECKING

from mmsid.lazy import on_first_use

if TYPE_CHECKING:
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
__getattr__ = on_first_use(
    __name__,
    {
        "BalancedSampler": "sampler",
        "FaceVideoDataset": "videos.dataset",
        "PairedDataset": "paired",
        "SIDDataset": "dataset",
        "SIDSampler": "sampler",
        "collate": "batching",
    },
)
