"""Learn before long work, and not after it, that its result has nowhere safe to go."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from mmsid.errors import require


def require_writable(folder: Path) -> None:
    """Raise unless ``folder`` can be written to, or made. Nothing is made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    require(nearest.is_dir(), f"Cannot write in {folder}: {nearest} is not a folder.")
    require(os.access(nearest, os.W_OK | os.X_OK), f"Cannot write in {nearest}: no permission.")


def check_out(
    out: Path, suffixes: Sequence[str], inputs: Iterable[str | Path] = (), overwrite: bool = True
) -> None:
    """Raise unless ``--out`` names a file of the right kind that may be written."""
    require(
        out.suffix.lower() in suffixes and not out.is_dir(),
        f"--out takes a file that ends in {' or '.join(suffixes)}, not {out}.",
    )
    if not out.exists():
        require_writable(out.parent)
        return
    for source in filter(os.path.exists, inputs):
        require(
            not out.samefile(source),
            f"Writing {out} would overwrite the input {source}. Choose another --out.",
        )
    require(overwrite, f"{out} exists. Pass --overwrite to replace it.")


def require_ours(path: Path, mark: bytes) -> None:
    """Raise if ``path`` is a file that lacks ``mark`` near its start, and so is the user's own."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(1024)
        require(
            not start or mark in start,
            f"{path} exists, and this command did not write it. Choose another --out.",
        )
