"""Find the damage that a format can show, and that Pillow decodes without a word.

Each check raises ``ValueError`` with the reason.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO

from PIL import Image, TiffImagePlugin
from zlib_ng import zlib_ng

from mmsid.io.jpeg import check_jpeg

_ZEROS = "the file is damaged or its download is unfinished: zeros stand in for its data"
_TILE_BYTE_COUNTS = 325


def check_webp(data: bytes) -> None:
    """A flat picture's stream holds zeros too, but only a damaged one decodes without its end."""
    at = 12
    while at < len(data) and (kind := data[at : at + 4]) not in (b"VP8 ", b"VP8L"):
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        at += 8 + (16 if kind == b"ANMF" else size + size % 2)
    end = at + 8 + int.from_bytes(data[at + 4 : at + 8], "little")
    if data.find(bytes(32), at, end) < 0:
        return
    shorter = _riff(b"RIFF", b"WEBP" + _riff(data[at : at + 4], data[at + 8 : end - 16]))
    try:
        Image.open(io.BytesIO(shorter), formats=["WEBP"]).load()
    except (OSError, EOFError):
        return
    raise ValueError(_ZEROS)


def _riff(kind: bytes, content: bytes) -> bytes:
    return kind + len(content).to_bytes(4, "little") + content + bytes(len(content) % 2)


def check_heif(data: bytes) -> None:
    """HEVC data never holds a run of zeros, and AV1 data never ends in one."""
    boxes = dict(_boxes(dict(_boxes(memoryview(data))).get(b"meta", memoryview(b""))[4:]))
    if b"iinf" not in boxes or b"iloc" not in boxes:
        return
    codecs = {}
    for _, entry in _boxes(boxes[b"iinf"][8 if boxes[b"iinf"][0] else 6 :]):
        end = 8 if entry[0] > 2 else 6
        codecs[int.from_bytes(entry[4:end])] = bytes(entry[end + 2 : end + 6])
    for item, start, end in _extents(boxes[b"iloc"]):
        if codecs.get(item) == b"hvc1" and data.find(bytes(16), start, end) >= 0:
            raise ValueError(_ZEROS)
        if codecs.get(item) == b"av01" and data.endswith(bytes(16), start, end):
            raise ValueError(_ZEROS)


def _boxes(view: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while (size := int.from_bytes(view[:4])) and len(view) >= 8:
        start, size = (16, int.from_bytes(view[8:16])) if size == 1 else (8, size)
        yield bytes(view[4:8]), view[start:size]
        view = view[max(size, start) :]


def _extents(iloc: memoryview) -> Iterator[tuple[int, int, int]]:
    """Each item's number, with the start and end of its bytes in the file (ISO 14496-12)."""
    file, version = io.BytesIO(iloc[6:]), iloc[0]
    (offset, length), (base, index) = divmod(iloc[4], 16), divmod(iloc[5], 16)

    def number(size: int) -> int:
        return int.from_bytes(file.read(size))

    wide = 4 if version == 2 else 2
    for _ in range(min(number(wide), len(iloc))):
        item, elsewhere, start = number(wide), number(4 if version else 2), number(base)
        for _ in range(number(2)):
            number(index if version else 0)
            first, size = start + number(offset), number(length)
            if not elsewhere:
                yield item, first, first + size


def check_tiff(file: BinaryIO, image: TiffImagePlugin.TiffImageFile) -> None:
    """libtiff stops before a Deflate strip's checksum, and only warns of a damaged JPEG strip."""
    tags, compression = image.tag_v2, image.info["compression"]
    starts = tags.get(TiffImagePlugin.STRIPOFFSETS) or tags.get(TiffImagePlugin.TILEOFFSETS, ())
    sizes = tags.get(TiffImagePlugin.STRIPBYTECOUNTS) or tags.get(_TILE_BYTE_COUNTS, ())
    for start, size in zip(starts, sizes, strict=False):
        file.seek(start)
        if compression == "jpeg":
            tables = tags.get(TiffImagePlugin.JPEGTABLES, b"")[:-2] or b"\xff\xd8"
            check_jpeg(tables + file.read(size)[2:], image.mode)
        elif compression in ("tiff_deflate", "tiff_adobe_deflate") and size:
            try:
                zlib_ng.decompress(file.read(size))
            except zlib_ng.error as error:  # type: ignore[misc]
                raise ValueError("the file is damaged: a strip fails its checksum") from error
