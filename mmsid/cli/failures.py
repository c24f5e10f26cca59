"""Tell the user what to put right, once and without a traceback."""

import os
import re
import sys
import time

from mmsid.cli.ending import CLOSED_PIPE
from mmsid.errors import InputError

_GRACE_SECONDS = 5
# PyTorch raises a plain RuntimeError for each of these.
_OF_TORCH = {
    r"gloo.*(closed by peer|reset by peer|Broken pipe)": (
        "Another rank has stopped. Training and detect go on with --resume."
    ),
    r"DataLoader worker .*(signal: Bus error)|</torch_\w+>": (
        "The loader's workers have run out of shared memory. Enlarge /dev/shm (Docker's "
        "--shm-size), or lower the dataloaders' num_workers."
    ),
    r"DataLoader worker .*(signal: (Killed|Terminated)|exited unexpectedly$)": (
        "A loader's worker was killed, most often for lack of memory. "
        "Lower the dataloaders' num_workers or batch_size."
    ),
}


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
    if isinstance(error, RuntimeError):
        return next((advice for sign, advice in _OF_TORCH.items() if re.search(sign, text)), None)
    if not isinstance(error, InputError | OSError):
        return None
    if text.startswith("Caught "):  # PyTorch puts a loader worker's traceback in the message.
        return text.splitlines()[-1].partition(": ")[2]
    return text


def report(message: str) -> int:
    """Print the message and give the status. Of ranks that fail alike, only the first prints."""
    if os.environ.get("LOCAL_RANK", "0") != "0":
        time.sleep(_GRACE_SECONDS)  # The launcher ends this rank if the first one fails too.
    try:
        print(f"mmsid: error: {message}", file=sys.stderr, flush=True)
    except OSError as error:
        return CLOSED_PIPE if isinstance(error, BrokenPipeError) else 2
    return 2
