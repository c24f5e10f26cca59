"""Pillow's colour operations, rounded down whatever its version."""

import numpy as np
from PIL import Image, ImageEnhance

ENHANCERS = {
    "brightness": ImageEnhance.Brightness,
    "contrast": ImageEnhance.Contrast,
    "saturation": ImageEnhance.Color,
}


def enhanced(img, name, factor):
    start = np.asarray(ENHANCERS[name](Image.fromarray(img)).degenerate, np.float32)
    return (start + np.float32(factor) * (img - start)).clip(0, 255).astype(np.uint8)
