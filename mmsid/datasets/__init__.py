"""Labelled images and face videos from folders and manifests, and their way into batches.

Listing them needs no torch, so the registered parts are imported on first use.
"""

from typing import TYPE_CHECKING

from mmsid.lazy import on_first_use

if TYPE_CHECKING:
    from mmsid.datasets.registered import (
        BalancedSampler,
        FaceVideoDataset,
        PairedDataset,
        SIDDataset,
        SIDSampler,
        collate,
    )

__all__ = [
    "BalancedSampler",
    "FaceVideoDataset",
    "PairedDataset",
    "SIDDataset",
    "SIDSampler",
    "collate",
]
__getattr__ = on_first_use(__name__, dict.fromkeys(__all__, "registered"))
