"""End a command cleanly on Ctrl-C, when its launcher dies, and when its output is closed."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mmsid.io.atomic import abandon_writes

INTERRUPTED, CLOSED_PIPE = 130, 141
_SHOW_CURSOR = b"\x1b[?25h\n"


def exit_on_interrupt() -> bool:
    """Make Ctrl-C end the process at once. False if the caller has its own plan for Ctrl-C.

    A ``KeyboardInterrupt`` would wait for each thread's video, and an import can swallow it or
    turn it into another error. Whatever a command writes is safe from a kill at any moment.
    """
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if ours:
        signal.signal(signal.SIGINT, lambda *_: _exit(INTERRUPTED))
    return ours


def exit_with_launcher() -> None:
    """Ranks lead groups of their own, so a killed torchrun would leave them at work."""
    launcher = os.getppid()

    def watch() -> None:
        while os.getppid() == launcher:
            time.sleep(0.2)
        _exit(1)

    if "TORCHELASTIC_RUN_ID" in os.environ:
        threading.Thread(target=watch, daemon=True).start()


def _exit(status: int) -> None:
    with suppress(OSError):
        if os.isatty(2):  # A progress bar may have hidden it.
            os.write(2, _SHOW_CURSOR)
    abandon_writes()
    os._exit(status)


@contextmanager
def flushed() -> Iterator[None]:
    """Raise here for output that cannot be written, and not as Python shuts down."""
    try:
        yield
    except SystemExit as stop:  # As after --help.
        if isinstance(stop.__context__, BrokenPipeError):  # Rich's answer to a closed pipe.
            raise stop.__context__ from None
        _flush()
        raise
    _flush()


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def drop_unwritable_output() -> None:
    """Python would try it again as it shuts down, complain, and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
