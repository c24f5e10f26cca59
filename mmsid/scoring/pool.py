"""Work through a stream on several threads, in order and in bounded memory."""

import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(itertools.islice(stream, size)):
        yield batch


def ordered_map(
    work: Callable[[T], R], items: Iterable[T], pool: ThreadPoolExecutor, ahead: int
) -> Iterator[R]:
    """Yield each result as soon as it and those before it are ready.

    A thread of its own reads ``items``, so a slow source such as a pipe holds no result back.
    """
    futures: queue.SimpleQueue[Future[R] | None] = queue.SimpleQueue()
    room, stopped = threading.Semaphore(ahead), threading.Event()

    def unless_stopped(item: T) -> R:
        if stopped.is_set():
            raise CancelledError
        return work(item)

    def feed() -> None:
        try:
            for item in items:
                room.acquire()
                if stopped.is_set():
                    return
                futures.put(pool.submit(unless_stopped, item))
        except BaseException as error:  # The reader raises it, after the results before it.
            failed: Future[R] = Future()
            failed.set_exception(error)
            futures.put(failed)
        futures.put(None)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while future := futures.get():
            yield future.result()
            room.release()
    finally:
        stopped.set()
        room.release()
