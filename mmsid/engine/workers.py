"""Start worker processes that end with their parent, and inherit no held lock from it."""

import multiprocessing
import os
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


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


def in_a_worker(work: Callable[[], T]) -> T:
    """For work on threads just before a loader forks.

    A joined thread still takes OpenCV's global lock as it ends. A loader's worker that is forked
    at that moment inherits the lock as held, and waits for it for ever.
    """
    if "fork" not in multiprocessing.get_all_start_methods():
        return work()
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("fork"), start_worker, (None, 0)
    ) as pool:
        return pool.submit(work).result()


@contextmanager
def naming_lost_workers() -> Iterator[None]:
    """Raise PyTorch's usual error for a worker that dies just as it hands a batch over."""
    try:
        yield
    except (EOFError, ConnectionError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        if any(frame.name == "rebuild_storage_fd" for frame in frames):
            raise RuntimeError("DataLoader worker has exited unexpectedly") from error
        raise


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
