"""A 256-bit fingerprint of a picture, which re-encoding and resizing hardly change."""

import hashlib

import cv2
import numpy as np

SIZE = 32  # bytes
BLANK = bytes(SIZE)

_THUMBNAIL = 64
_FREQUENCIES = 16
_BLANK_RANGE = 4
_MIN_DETAIL = 1.0


def fingerprint(image: np.ndarray) -> bytes:
    """The signs of the lowest 16x16 DCT coefficients of an RGB uint8 image.

    Signs weigh fine structure as much as the layout, so pictures that only look alike disagree
    on about half. A gradient or a simple shape has too few coefficients to go by, and gets a
    digest of its pixels, which only an exact copy shares. An image of one tone gets ``BLANK``.
    """
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    thumbnail = cv2.resize(grey, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    low = cv2.dct(thumbnail.astype(np.float32))[:_FREQUENCIES, :_FREQUENCIES]
    if 2 * np.count_nonzero(np.abs(low) > _MIN_DETAIL) > low.size:
        return np.packbits(low > 0).tobytes()
    return BLANK if np.ptp(grey) <= _BLANK_RANGE else hashlib.sha256(image.tobytes()).digest()
