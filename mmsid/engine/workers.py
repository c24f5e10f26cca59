"""Tie a loader's workers to the process that started them."""

import multiprocessing
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable


def start_worker(then: Callable[[int], None] | None, number: int) -> None:
    """A ``worker_init_fn`` that leaves Ctrl-C to the parent, and ends the worker with it.

    PyTorch's own watch looks only between batches, and not while a worker waits on a full pipe.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Only the thread that hands batches over reports here, when the parent dies in mid-call.
    sys.excepthook = lambda *_: None
    threading.Thread(target=_exit_with_parent, args=[_socket_folder()], daemon=True).start()
    if then:
        then(number)


def _exit_with_parent(inherited: str | None) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    if (folder := _socket_folder()) and folder != inherited:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _socket_folder() -> str | None:
    """What multiprocessing makes in /tmp on first need, and removes only on a usual exit."""
    return getattr(multiprocessing.current_process(), "_config", {}).get("tempdir")
