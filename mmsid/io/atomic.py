"""Write a file so that a kill or a full disk leaves either the old one or the new one."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from mmsid.errors import InputError

_PARTIAL = re.compile(r"\..+\.[0-9a-f]{32}\.partial", re.DOTALL)
_unfinished: set[Path] = set()


def write_atomically(path: str | Path, content: bytes) -> None:
    """Replace ``path`` with ``content`` in one step, making its folder if need be.

    A link is followed and a pipe or device is written to: neither is replaced by a file.
    """
    path = Path(path)
    with writing(path):
        if path.exists() and not path.is_file():
            path.write_bytes(content)
            return
        real = Path(os.path.realpath(path))
        if not real.parent.exists():
            real.parent.mkdir(parents=True, exist_ok=True)
        _sweep_once(real.parent)
        while not _replace(real, content):
            pass


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Make a failed write name its file. A reader that has left is no such failure."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {name}: {error.strerror}.") from error


def abandon_writes() -> None:
    """Remove every thread's partial file, just before the process ends."""
    for partial in list(_unfinished):
        with suppress(OSError):
            partial.unlink()


@cache
def _sweep_once(folder: Path) -> None:
    """Remove the partial files that kills have left. A living writer starts its own again."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if _PARTIAL.fullmatch(entry.name):
                with suppress(OSError):
                    os.unlink(entry)


def _replace(path: Path, content: bytes) -> bool:
    """False if another writer swept the partial file away."""
    # The name is cut so that the longest legal name still has a legal partial.
    partial = path.with_name(f".{path.name[:40]}.{os.urandom(16).hex()}.partial")
    _unfinished.add(partial)
    made = False
    try:
        with partial.open("wb") as file:
            made = True
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        # NFS calls a file that another machine has removed stale.
        if made and error.errno in (errno.ENOENT, errno.ESTALE) and not partial.exists():
            return False
        raise
    finally:
        partial.unlink(missing_ok=True)
        _unfinished.discard(partial)
    return True
