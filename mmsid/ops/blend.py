"""Forge a face by blending an altered copy of it into itself. Nothing here draws at random.

The idea is that of Shiohara and Yamasaki, "Detecting Deepfakes with Self-Blended Images" (2022).
Lengths are shares of the distance from the eyes to the mouth, so any crop size will do.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_SUBPIXEL_BITS = 4


class Look(NamedTuple):
    """How two cameras, or a camera and a generator, differ.

    Attributes:
        gain: The factor on every value's distance from mid-grey.
        offsets: What is added to each channel.
        shrink: Detail is lost by shrinking by this factor and enlarging again; 1 loses none.
        sharpen: The amount of an unsharp mask.
    """

    gain: float = 1
    offsets: Sequence[float] = (0, 0, 0)
    shrink: float = 1
    sharpen: float = 0


class Patch(NamedTuple):
    """The part of the face that is replaced.

    Attributes:
        size: Its width and height, where 1 reaches from cheek to cheek and from brows to chin.
        ripples: (amplitude, phase) of the waves along its outline, from two periods a turn up.
        feather: The deviation of the blur on its edge.
        opacity: The copy's share in its middle.
        shift: How far right and down the copy is misplaced.
        zoom: The copy's scale about the middle of the face.
    """

    size: Sequence[float] = (1, 1)
    ripples: Sequence[Sequence[float]] = ()
    feather: float = 0.05
    opacity: float = 1
    shift: Sequence[float] = (0, 0)
    zoom: float = 1


def restyle(img: np.ndarray, look: Look) -> np.ndarray:
    """Give a whole HWC uint8 image another look."""
    height, width = img.shape[:2]
    if look.shrink > 1:
        small = (max(1, round(width / look.shrink)), max(1, round(height / look.shrink)))
        img = cv2.resize(cv2.resize(img, small, interpolation=cv2.INTER_AREA), (width, height))
    if look.sharpen:
        soft = cv2.GaussianBlur(img, (0, 0), width / 150)
        img = cv2.addWeighted(img, 1 + look.sharpen, soft, -look.sharpen, 0)
    levels = (np.arange(256)[:, None, None] - 128) * look.gain + 128 + np.array(look.offsets)
    return cv2.LUT(img, levels.round().clip(0, 255).astype(np.uint8))


def face_mask(shape: Sequence[int], points: np.ndarray, patch: Patch) -> np.ndarray:
    """The copy's share of each pixel: a soft, uneven oval that follows the five points."""
    middle, across, down = _axes(points)
    waves = (a * np.cos(k * _ANGLES + phase) for k, (a, phase) in enumerate(patch.ripples, 2))
    radius = 1 + sum(waves)
    x, y = patch.size[0] * radius * np.cos(_ANGLES), patch.size[1] * radius * np.sin(_ANGLES)
    outline = middle + np.outer(x, across) + np.outer(y, down)
    mask = np.zeros(shape[:2], np.float32)
    corners = (outline * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    cv2.fillPoly(mask, [corners], (patch.opacity,), shift=_SUBPIXEL_BITS)
    sigma = max(patch.feather * float(np.hypot(*down)), 0.1)
    return cv2.GaussianBlur(mask, (0, 0), sigma).clip(0, 1)


def blend(background: np.ndarray, face: np.ndarray, points: np.ndarray, patch: Patch) -> np.ndarray:
    """Lay a patch of ``face`` on ``background``, which stays as it is wherever the mask is 0."""
    middle, _, down = _axes(points)
    offset = middle * (1 - patch.zoom) + np.array(patch.shift) * np.hypot(*down)
    matrix = np.column_stack([np.eye(2) * patch.zoom, offset])
    moved = cv2.warpAffine(face, matrix, face.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    mask = face_mask(face.shape, points, patch)[..., None]
    return (background + mask * (moved.astype(np.float32) - background)).round().astype(np.uint8)


def _axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The face's middle, and the vectors from it to a cheek and to the chin."""
    eyes, mouth = points[:2].mean(0), points[3:].mean(0)
    down = mouth - eyes
    # In a turned head the eyes draw together, and the face narrows by less.
    across = (points[1] - points[0] + np.array([down[1], -down[0]])) / 2
    return (eyes + mouth) / 2, across, down
