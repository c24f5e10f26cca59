"""Cut a face out of a frame so that its five points lie on the template."""

import cv2
import numpy as np

from mmsid.io.face_crops import MARGIN, template


def similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The 2x3 turn, scale and shift that takes (x, y) rows nearest to others, by least squares."""
    # Among complex numbers a similarity is a line, a * z + b, and it cannot mirror.
    z, w = source @ (1, 1j), target @ (1, 1j)
    a, b = np.linalg.lstsq(np.column_stack([z, np.ones_like(z)]), w)[0]
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])


def align(
    image: np.ndarray, points: np.ndarray, size: int, margin: float = MARGIN
) -> tuple[np.ndarray, np.ndarray]:
    """Return the square crop, bilinear and black beyond the image, and the five points in it."""
    matrix = similarity(points, template(size, margin))
    return cv2.warpAffine(image, matrix, (size, size)), points @ matrix[:, :2].T + matrix[:, 2]
