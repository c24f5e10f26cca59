"""Write a file so that a kill or a full disk leaves either the old one or the new one."""

import os
import uuid
from pathlib import Path

from mmsid.errors import InputError


def write_atomically(path: str | Path, content: bytes) -> None:
    """Replace ``path`` with ``content`` in one step, making its folder if need be.

    A link is followed and a pipe or device is written to: neither is replaced by a file.
    """
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(path: Path, content: bytes) -> None:
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    # The name is cut so that the longest legal name still has a legal partial.
    partial = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
