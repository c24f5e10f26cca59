"""Check a PNG file, which Pillow does not, and decode no more of it than a crop needs."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile
from zlib_ng import zlib_ng

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PALETTE = b"\x03"
# The end of the header, for 8 bits a channel with no interlacing.
_PLAIN_MODES = {b"\x08\x02\0\0\0": "RGB", b"\x08\x06\0\0\0": "RGBA"}
_LAST_FILTER = 4


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's kind, and all of it: length, kind, content and checksum."""
    view, at, kind = memoryview(data), len(SIGNATURE), b""
    while kind != b"IEND" and (kind := data[at + 4 : at + 8]).isalpha():
        yield kind, view[at : (at := at + 12 + int.from_bytes(data[at : at + 4]))]


def sound_png(data: bytes) -> bytes:
    """Return the file without the metadata that fails its checksum. The pixels must pass theirs."""
    kept, kinds = [memoryview(SIGNATURE)], set()
    for kind, chunk in _chunks(data):
        whole = len(chunk) == 12 + int.from_bytes(chunk[:4])
        if whole and zlib_ng.crc32(chunk[4:-4]).to_bytes(4) == chunk[-4:]:
            kept.append(chunk)
            kinds.add(kind)
        elif kind in (b"IHDR", b"PLTE", b"IDAT"):
            cause = "damaged" if whole else "truncated"
            raise ValueError(f"the file is {cause}: its {kind.decode()} chunk fails its checksum")
    if b"IDAT" not in kinds or (data[25:26] == _PALETTE and b"PLTE" not in kinds):
        raise ValueError("the file is truncated or damaged: its pixels are missing")
    return data if sum(map(len, kept)) == len(data) else b"".join(kept)


def load_png(image: ImageFile.ImageFile, file: BinaryIO) -> None:
    """Pillow leaves the rows black that a stream lacks. A mark on the last pixel then survives."""
    if _keeps_mark(image, 91) and _keeps_mark(Image.open(file, formats=["PNG"]), 92):
        raise ValueError("the file is truncated: it has fewer rows than its header says")


def _keeps_mark(image: ImageFile.ImageFile, value: int) -> bool:
    last = image.width - 1, image.height - 1
    config = image.decoderconfig
    image.load_prepare()
    image.decoderconfig = config  # In Pillow 11.3 and 12.0, each preparation adds to it.
    image.im.putpixel(last, value)
    mark = image.im.getpixel(last)
    image.load()
    return image.im.getpixel(last) == mark


def top_left(data: bytes, size: tuple[int, int], right: int, bottom: int) -> Image.Image | None:
    """That corner of a sound file of ``size``, or None for an unusual one that is left to Pillow.

    Undoing the rows' filters takes most of the time, and they look only up and to the left.
    """
    if not (mode := _PLAIN_MODES.get(data[24:29])):
        return None
    stream = b"".join(chunk[8:-4] for kind, chunk in _chunks(data) if kind == b"IDAT")
    shape = size[1], 1 + size[0] * len(mode)  # A row starts with its filter's number.
    try:
        filtered = zlib_ng.decompressobj().decompress(stream, shape[0] * shape[1])
        rows = np.frombuffer(filtered, np.uint8).reshape(shape)
    except (zlib_ng.error, ValueError):  # type: ignore[misc]
        return None
    if rows[:, 0].max() > _LAST_FILTER:
        return None
    corner = zlib_ng.compress(rows[:bottom, : 1 + right * len(mode)].tobytes(), level=0)
    return Image.frombytes(mode, (right, bottom), corner, "zip", mode)
