"""Let one run at a time write to a file or a folder. A lock ends with its process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mmsid.errors import InputError


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Hold a file or folder that exists, or raise if another run holds it."""
    if os.name != "posix":
        yield
        return
    import fcntl

    # NFS locks only a file that is open for writing, which a folder cannot be.
    held = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is writing {path}.") from None
        except OSError:
            pass  # Some cluster file systems have no locks.
        yield
    finally:
        with suppress(OSError):
            fcntl.flock(held, fcntl.LOCK_UN)  # A forked child would keep it past the close.
        os.close(held)
