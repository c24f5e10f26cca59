"""Learn before long work, and not after it, that its result has nowhere to go."""

import os
from pathlib import Path

from mmsid.errors import require


def require_writable(folder: Path) -> None:
    """Raise unless ``folder`` can be written to, or made. Nothing is made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    require(nearest.is_dir(), f"Cannot write in {folder}: {nearest} is not a folder.")
    require(os.access(nearest, os.W_OK | os.X_OK), f"Cannot write in {nearest}: no permission.")
