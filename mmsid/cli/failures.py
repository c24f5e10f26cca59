"""Tell the user what to put right, once and without a traceback."""

import os
import sys
import time

from mmsid.errors import InputError

_GRACE_SECONDS = 5


def explain(error: Exception) -> str | None:
    """The message for an error that the user can put right, or None for a bug."""
    text = str(error).strip()
    if isinstance(error, ImportError) and any(
        name in text for name in ("libGL", "libglib", "libgthread", "libxcb")
    ):
        return (
            f"OpenCV needs system libraries that this machine lacks ({text}). "
            "On Debian or Ubuntu, run: apt-get install libgl1 libglib2.0-0"
        )
    if not isinstance(error, InputError | OSError):
        return None
    if text.startswith("Caught "):  # PyTorch puts a loader worker's traceback in the message.
        return text.splitlines()[-1].partition(": ")[2]
    return text


def report(message: str) -> None:
    """Print the message. Of several ranks that fail alike, only the first one does."""
    if os.environ.get("LOCAL_RANK", "0") != "0":
        time.sleep(_GRACE_SECONDS)  # The launcher ends this rank if the first one fails too.
    print(f"mmsid: error: {message}", file=sys.stderr, flush=True)
