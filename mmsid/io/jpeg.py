"""Decode a JPEG file strictly. Pillow hides libjpeg's warnings, and fills in what is lost."""

import re
from contextlib import suppress

import numpy as np
import simplejpeg

_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")  # But for the restart markers inside a scan.
_RESTART = re.compile(rb"(\xff[\xd0-\xd7])")
_SEQUENTIAL, _END, _SCAN = (0xC0, 0xC1, 0xC9), 0xD9, 0xDA
_METADATA = (*range(0xE0, 0xF0), 0xFE)
_DAMAGE = ("Corrupt JPEG data", "Inconsistent progression")
_SLACK = 8  # Stray bytes after a scan: cameras leave a few, as they write whole words.
_LAST_SLACK = 1024  # After the last one, webcams leave the rest of a buffer.


def jpeg_pixels(data: bytes, mode: str) -> np.ndarray | None:
    """Return the RGB pixels that Pillow would, or None for a whole file that is left to Pillow.

    Raises:
        ValueError: As :func:`check_jpeg` does.
    """
    if mode != "CMYK":
        with suppress(ValueError):
            return simplejpeg.decode_jpeg(data)
    check_jpeg(data, mode)
    return None


def check_jpeg(data: bytes, mode: str) -> None:
    """Raise ``ValueError`` if the compressed data ends early, holds too much, or is illegal."""
    # libjpeg tells only its first complaint, so a harmless one would hide the rest.
    complaint = _complaint(_bare(data, padded=True), mode)
    if "extraneous" in complaint:
        complaint = _complaint(_bare(data, padded=False), mode)
    if complaint.startswith("Premature end") or "premature end" in complaint:
        raise ValueError("the file is truncated or damaged: its JPEG data ends early")
    if complaint.startswith(_DAMAGE):
        raise ValueError(f"the file is damaged ({complaint})")


def _complaint(data: bytes, mode: str) -> str:
    try:  # At an eighth of the size, which reads all the data.
        simplejpeg.decode_jpeg(data, "CMYK" if mode == "CMYK" else "RGB", min_height=1, min_width=1)
    except ValueError as error:
        stray = re.search(r"(\d+) extraneous bytes", str(error))
        slack = _LAST_SLACK if "marker 0xd9" in str(error) else _SLACK
        return "" if stray and int(stray[1]) <= slack else str(error)
    return ""


def _bare(data: bytes, padded: bool) -> bytes:
    """The tables and scans, without metadata, stray bytes between them, or zeros after a scan."""
    parts, at, sequential = [data[:2]], 2, False
    while marker := _MARKER.search(data, at):
        kind, start = marker[0][1], marker.start()
        if kind == _END:
            return b"".join((*parts, marker[0]))
        at = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        segment = data[start:at]
        sequential |= kind in _SEQUENTIAL
        if kind == _SCAN:
            if sequential:  # Some phones leave these fields zero, and decoders ignore them.
                segment = segment[:-3] + b"\x00\x3f\x00"
            after = _MARKER.search(data, at)
            scan = data[at : (at := after.start() if after else len(data))]
            segment += scan if padded else b"".join(map(_unpadded, _RESTART.split(scan)))
        if kind not in _METADATA:
            parts.append(segment)
    return b"".join(parts)


def _unpadded(data: bytes) -> bytes:
    return data[: len(data.rstrip(b"\0")) + 4]  # The last few zeros may be data.
