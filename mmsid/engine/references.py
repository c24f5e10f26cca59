"""Draw FAC's labelled training frames: the same ones for a seed, on any rank and at any time."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mmsid.datasets.batching import collate
from mmsid.datasets.sampler import SeededIndex
from mmsid.errors import require
from mmsid.io.labels import CLASSES, FAKE, REAL
from mmsid.io.predictions import Prediction

STEPS = 2
BATCH_SIZE = 30


class Reference(NamedTuple):
    """A batch of uint8 training frames, and their labels."""

    frames: Tensor
    labels: Tensor


def draw_references(dataset: Any, seed: int, count: int, size: int) -> list[Reference]:
    """Draw ``count`` batches of ``size`` frames, real and fake in turn.

    Broken files are passed over. A frame repeats only when its class has run out.
    """
    streams = [_samples(dataset, label, seed) for label in (REAL, FAKE)]
    labels = [number % 2 for number in range(size)]
    return [
        Reference(collate([next(streams[y]) for y in labels])["inputs"], torch.tensor(labels))
        for _ in range(count)
    ]


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the global generators of the CPU and ``device``, and put them back afterwards."""
    gpus = [device] if device is not None and device.type == "cuda" else []
    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(gpus):
        try:
            random.seed(seed)
            np.random.seed(seed)
            torch.default_generator.manual_seed(seed)
            for gpu in gpus:
                torch.cuda.default_generators[gpu.index].manual_seed(seed)
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def _samples(dataset: Any, label: int, seed: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng([seed, label])
    while True:
        found = False
        for index in map(int, rng.permutation(len(dataset))):
            if dataset.get_data_info(index)["gt_label"] != label:
                continue
            own_seed = int(rng.integers(2**32))
            with seeded(own_seed):
                sample = dataset[SeededIndex(index, own_seed)]
            if not isinstance(sample, Prediction):
                found = True
                yield sample
        require(found, f"None of the {CLASSES[label]} training images can be read.")
