"""Write a file so that a kill or a full disk leaves either the old one or the new one."""

import os
from pathlib import Path

from mmsid.errors import InputError


def write_atomically(path: str | Path, content: bytes) -> None:
    """Replace ``path`` with ``content`` in one step, making its folder if need be."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
