"""Tune how this process frees memory. Faulting pages back in can outlast the arithmetic."""

import atexit
import ctypes
import gc
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # From glibc's malloc.h.
_MIB = 2**20


def keep_some_freed_memory() -> None:
    """For scoring: the thresholds that glibc itself reaches once it has freed a 32 MiB block."""
    _tune({_MMAP_THRESHOLD: 32 * _MIB, _TRIM_THRESHOLD: 64 * _MIB})


def keep_all_freed_memory() -> None:
    """For training, whose tensors are larger than that. The peak grows by about a quarter."""
    _tune({_MMAP_MAX: 0, _TRIM_THRESHOLD: -1})


def spare_full_collections() -> None:
    """For a process of our own. Walking the objects of PyTorch's imports takes over a second."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)


def _tune(settings: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for setting in settings.items():
            ctypes.CDLL(None).mallopt(*setting)
