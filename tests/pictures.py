"""Pictures that differ from one another as photographs do, and ways to copy them."""

import io

import cv2
import numpy as np
from PIL import Image


def picture(seed, height=96, width=96):
    """Noise at several scales, which has never been compressed."""
    rng = np.random.default_rng(seed)
    layers = (rng.normal(0, 22, (side, side, 3)) for side in (3, 8, 24))
    smooth = sum(cv2.resize(x, (width, height), interpolation=cv2.INTER_CUBIC) for x in layers)
    return (128 + smooth + rng.normal(0, 4, smooth.shape)).clip(0, 255).astype(np.uint8)


def through(image, container="JPEG", **options):
    Image.fromarray(image).save(file := io.BytesIO(), container, **options)
    return np.array(Image.open(file).convert("RGB"))


def resized(image, width, height):
    return np.array(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC))


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, compress_level=0, **options)
    return path


def fill(folder, seeds, suffix=".png", make=picture, **options):
    return [save(folder / f"{seed}{suffix}", make(seed), **options) for seed in seeds]
