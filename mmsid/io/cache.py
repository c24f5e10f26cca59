"""Where downloaded weights and exported graphs are kept, and how a file is identified."""

import hashlib
import os
from pathlib import Path

import platformdirs

from mmsid.errors import InputError


def cache_folder() -> Path:
    """``MMSID_CACHE``, or the user's cache folder."""
    return Path(os.environ.get("MMSID_CACHE") or platformdirs.user_cache_dir("mmsid")).expanduser()


def short_hash(path: Path) -> str:
    """The start of a file's SHA-256, which ties results to one checkpoint."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
