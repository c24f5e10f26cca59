"""SAFE's training augmentations beside the reference's, on one thread.

Both sides go from a decoded image to a tensor that is ready to collate. Run it from the
repository's root: ``python -m benchmarks.augment``.
"""

import argparse
import time

import cv2
import numpy as np
import torch
from mmengine.dataset import Compose
from mmengine.runner import set_random_seed
from PIL import Image

from benchmarks.common import compare, processor
from tests import plain

SIZES = ((128, 128), (256, 256), (512, 512), (1024, 1024), (3000, 4000))
PIPELINE = [
    dict(type="mmsid.RandomCrop", size=256),
    dict(type="mmsid.RandomFlip", prob=0.5),
    dict(type="mmsid.RandomRotation", degrees=180),
    dict(type="mmsid.ColorJitter", brightness=0.5, contrast=0.5, saturation=0.5),
    dict(type="mmsid.RandomMask", prob=0.5, patch_size=16, max_ratio=0.75),
    dict(type="mmsid.PackInputs"),
]


def photo_like(height: int, width: int) -> np.ndarray:
    """Smooth fields of colour at several scales, under a little sensor noise."""
    random = np.random.default_rng(0)
    img = 3 * random.standard_normal((height, width, 3), np.float32) + 120
    for cell, strength in ((128, 40), (32, 20), (8, 10)):
        field = random.standard_normal((height // cell + 2, width // cell + 2, 3), np.float32)
        img += strength * cv2.resize(field, (width, height), interpolation=cv2.INTER_CUBIC)
    return img.clip(0, 255).astype(np.uint8)


def measure(img: np.ndarray, images: int, rounds: int) -> None:
    pipeline, image = Compose(PIPELINE), Image.fromarray(img)

    # Every round makes the same draws, so that the best round is not merely the luckiest.
    def reference() -> None:
        set_random_seed(0)
        for _ in range(images):
            plain.SAFE_TRAIN(image)

    def ours() -> None:
        set_random_seed(0)
        for _ in range(images):
            pipeline({"img": img, "gt_label": 0})

    compare({"reference": reference, "mmsid": ours}, rounds, images, time.process_time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=200, help="images in a round")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    print(f"{processor()}, one thread, CPU time an image")
    for height, width in SIZES:
        print(f"{width}x{height}")
        measure(photo_like(height, width), args.images, args.rounds)


if __name__ == "__main__":
    main()
