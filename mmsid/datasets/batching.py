"""Stack samples into a batch, and carry the broken images beside it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.data import default_collate

from mmsid.errors import InputError, some
from mmsid.io.images import MIN_SIDE
from mmsid.io.predictions import Prediction
from mmsid.registry import FUNCTIONS

Sample = dict[str, Any] | Prediction


@FUNCTIONS.register_module()
def collate(items: Sequence[Sample | list[Sample]]) -> dict[str, Any]:
    """Return ``inputs`` (uint8, NCHW), their ``data_samples``, and the ``broken`` images.

    Broken images alone make an empty batch, so that every rank still takes the same steps.
    A video is a list of samples, and each of its frames takes a place in the batch.
    """
    samples = [each for item in items for each in (item if isinstance(item, list) else [item])]
    whole = [sample for sample in samples if not isinstance(sample, Prediction)]
    return {
        "inputs": _stack([sample["inputs"] for sample in whole]),
        "data_samples": [sample["data_samples"] for sample in whole],
        "broken": [sample for sample in samples if isinstance(sample, Prediction)],
    }


def _stack(images: list[torch.Tensor]) -> torch.Tensor:
    if not images:
        return torch.empty(0, 3, MIN_SIDE, MIN_SIDE, dtype=torch.uint8)
    if len(shapes := {image.shape for image in images}) > 1:
        sizes = some([f"{shape[-1]}x{shape[-2]}" for shape in sorted(shapes)])
        raise InputError(
            f"One batch holds images of different sizes ({sizes}). "
            "Put a crop after the last transform that resizes, or set batch_size=1."
        )
    return default_collate(images)  # In a worker, it stacks straight into shared memory.
