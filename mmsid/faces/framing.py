"""Check a video file's own sizes and checksums. FFmpeg skips what is lost, and plays the rest."""

import os
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

_SEGMENT, _CLUSTER, _CHECKSUM = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75", b"\xbf\x84"
_HEADER = b"\x1a\x45\xdf\xa3"
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_BLOCK = 1 << 16
_CRUMBS = 3  # They hold no frame: a line break, or the next block's first byte from a browser.


def is_whole(path: Path, container: str) -> bool:
    """Whether the parts of a file fit together. ``container`` is FFmpeg's first name for it."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        return _CHECKS.get(container, _stream)(file, size)


def _read(file: BinaryIO, start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)


def _stream(file: BinaryIO, size: int, padding: int = _BLOCK) -> bool:
    """A bare stream states no length. Padding is short, unlike an unfinished download's zeros."""
    return _read(file, max(size - padding, 0), padding) != bytes(padding)


def _matroska(file: BinaryIO, size: int) -> bool:
    at, end = 0, size
    while at < end - _CRUMBS:
        head = _read(file, at, 18).ljust(18, b"\0")
        name = head[: 9 - head[0].bit_length()]
        width = 9 - head[len(name)].bit_length()
        if len(name) > 4 or width > 8:
            return False
        unknown = (1 << 7 * width) - 1  # A live recording's parts have no lengths.
        length = int.from_bytes(head[len(name) : len(name) + width]) & unknown
        at, rest = at + len(name) + width, head[len(name) + width :]
        if length == unknown and name in (_SEGMENT, _CLUSTER):
            continue
        if at + length > end:
            return False
        if name == _SEGMENT:
            end = at + length
        elif name != _CLUSTER:
            at += length
        elif rest.startswith(_CHECKSUM):
            start, at = at + 6, at + length
            if _crc(file, start, at) != int.from_bytes(rest[2:6], "little"):
                return False
    tail = _read(file, end, _BLOCK)  # FFmpeg would play on into a doubled end.
    return tail.startswith(_HEADER) or _CLUSTER not in tail


def _crc(file: BinaryIO, start: int, end: int) -> int:
    crc = 0
    for at in range(start, end, _BLOCK):
        crc = zlib.crc32(_read(file, at, min(_BLOCK, end - at)), crc)
    return crc


def _mp4(file: BinaryIO, size: int) -> bool:
    """Only a file in fragments needs this: any other has one index, of all its frames."""
    at, fragments = 0, False
    while at < size - _CRUMBS:
        head = _read(file, at, 16)
        length, kind = int.from_bytes(head[:4]), head[4:8]
        length = {0: size - at, 1: int.from_bytes(head[8:])}.get(length, length)
        fragments |= kind == b"moof"
        if kind == b"mfra":  # The fragments' closing index.
            break
        if length < 8 or at + length > size or not kind.isalnum():
            return not fragments
        at += length
    return True


def _avi(file: BinaryIO, size: int) -> bool:
    """The parts beside the frames: each header, the frames as one, and the index."""
    at = 0
    while (head := _read(file, at, 12)).startswith(b"RIFF"):
        length = int.from_bytes(head[4:8], "little")
        if length in (0, 0xFFFFFFFF):  # Written to a pipe.
            return _stream(file, size)
        at, end, head = at + 12, at + 8 + length, b""
        while at + 8 <= min(end, size) and not head.startswith(b"idx1"):
            head = _read(file, at, 8)
            if not head[:4].replace(b"_", b"").strip().isalnum():
                return False
            length = int.from_bytes(head[4:], "little")
            at += 8 + length + length % 2
        if max(at, end - 8) > size + 1:  # Some writers count the first 8 bytes too.
            return False
        at = end + end % 2
    return b"idx1" not in _read(file, at, _BLOCK)  # As in Matroska.


def _flv(file: BinaryIO, size: int) -> bool:
    at = int.from_bytes(_read(file, 5, 4)) + 4
    while at < size:
        head = _read(file, at, 4)
        if head[0] & 0x1F not in (8, 9, 18):  # Sound, picture or script.
            return False
        at += 15 + int.from_bytes(head[1:])
    return at <= size + 4


def _asf(file: BinaryIO, size: int) -> bool:
    header = file.read(_BLOCK)
    properties = header.partition(_ASF_FILE_PROPERTIES)[2]
    length, count = (int.from_bytes(properties[at : at + 8], "little") for at in (24, 40))
    flags, step = (int.from_bytes(properties[at : at + 4], "little") for at in (72, 76))
    if flags & 1 or not step:  # A broadcast.
        return _stream(file, size)
    first = int.from_bytes(header[16:24], "little") + 50
    starts = range(first, first + count * step, step)
    return length <= size and all(any(_read(file, at, 8)) for at in starts)


_CHECKS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "matroska": _matroska,
    "mov": _mp4,
    "avi": _avi,
    "flv": _flv,
    "asf": _asf,
    "mpegts": partial(_stream, padding=256),  # Its packets are shorter, and start with a mark.
}
