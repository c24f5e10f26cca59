"""Draw where in an image the evidence lies."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_FAKE, _REAL = np.array([215, 25, 28]), np.array([33, 102, 200])
_LEAST_SIDE, _CAPTION, _GAP = 224, 24, 4


def overlay(pixels: np.ndarray, evidence: np.ndarray, scale: float) -> np.ndarray:
    """Tint a grey copy red where ``evidence`` is positive, else blue, fully at ``scale``."""
    size = pixels.shape[1::-1]
    smooth = Image.fromarray(evidence.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    strength = (np.asarray(smooth) / scale).clip(-1, 1)[..., None]
    pale, share = 96 + pixels.mean(2, keepdims=True) * (159 / 255), 0.8 * np.abs(strength)
    return (pale * (1 - share) + np.where(strength > 0, _FAKE, _REAL) * share).astype(np.uint8)


def heatmap_png(pixels: np.ndarray, evidence: np.ndarray, score: float) -> bytes:
    """The scored pixels beside their local logits, whose mean is the image's logit."""
    scale = max(float(np.quantile(np.abs(evidence), 0.98)), 1.0)
    gap = np.full((len(pixels), _GAP, 3), 255, np.uint8)
    pair = Image.fromarray(np.hstack([pixels, gap, overlay(pixels, evidence, scale)]))
    page = Image.new("RGB", (max(pair.width, 2 * _LEAST_SIDE), pair.height + _CAPTION), "white")
    page.paste(pair)
    caption = f"Score {score:.3f}. Red: fake. Blue: real. Full colour at a logit of {scale:.1f}."
    ImageDraw.Draw(page).text((4, pair.height + 4), caption, "black", ImageFont.load_default(13))
    page.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
