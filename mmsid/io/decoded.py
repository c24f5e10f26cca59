"""Keep decoded images in one nameless file, so that training decodes each of them once.

The file starts with a table, in which an image's slot follows from its path, size and time. The
pixels come after it. Every process that has the file open shares it, and it is gone when they are.
"""

import hashlib
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import numpy as np

from mmsid.io.images import read_image

_SLOTS = 2**23  # Of two images with one slot, the second is never kept. Unused slots take no room.
_PLACE = struct.Struct("QII")  # The pixels' offset, height and width. The key follows.
_KEY_BYTES = 16
_SLOT_BYTES = _PLACE.size + _KEY_BYTES
_TABLE_BYTES = _SLOTS * _SLOT_BYTES

_in_use: list["_Store"] = []


@contextmanager
def keeping(file: BinaryIO, room: int, reserve: int = 0) -> Iterator[None]:
    """Have :func:`read_once` keep up to ``room`` bytes in ``file``, in forked workers too.

    It keeps no more while the disk has under ``reserve`` bytes free.
    """
    _in_use.append(store := _Store(file.fileno(), room, reserve))
    try:
        yield
    finally:
        _in_use.remove(store)


def read_once(path: str | os.PathLike[str]) -> np.ndarray:
    """:func:`read_image`, but with no second decoding inside :func:`keeping`."""
    return _in_use[-1].read(path) if _in_use else read_image(path)


class _Store:
    def __init__(self, descriptor: int, room: int, reserve: int) -> None:
        self._file, self._end, self._reserve = descriptor, _TABLE_BYTES + room, reserve

    def read(self, path: str | os.PathLike[str]) -> np.ndarray:
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return read_image(path)  # It gives the reason.
        identity = f"{os.path.abspath(path)!r} {status.st_size} {status.st_ctime_ns}"
        key = hashlib.blake2b(identity.encode(), digest_size=_KEY_BYTES).digest()
        slot = int.from_bytes(key) % _SLOTS * _SLOT_BYTES
        if (entry := os.pread(self._file, _SLOT_BYTES, slot))[_PLACE.size :] == key:
            offset, height, width = _PLACE.unpack_from(entry)
            img = np.empty((height, width, 3), np.uint8)
            if os.preadv(self._file, [img.data], offset) == img.nbytes:
                return img
        img = read_image(path)
        with suppress(OSError):  # A full disk only costs time.
            self._keep(img, slot, key)
        return img

    def _keep(self, img: np.ndarray, slot: int, key: bytes) -> None:
        disk = os.fstatvfs(self._file)
        if disk.f_bavail * disk.f_frsize < self._reserve:
            return
        os.lockf(self._file, os.F_LOCK, 0)
        try:
            offset = max(os.fstat(self._file).st_size, _TABLE_BYTES)
            if any(os.pread(self._file, _SLOT_BYTES, slot)) or offset + img.nbytes > self._end:
                return
            if os.pwrite(self._file, np.ascontiguousarray(img).data, offset) == img.nbytes:
                # Readers take no lock, so the key comes last.
                os.pwrite(self._file, _PLACE.pack(offset, *img.shape[:2]), slot)
                os.pwrite(self._file, key, slot + _PLACE.size)
        finally:
            os.lockf(self._file, os.F_ULOCK, 0)
