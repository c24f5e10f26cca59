"""Work through a stream on several threads, in order and in bounded memory."""

import itertools
import queue
import threading
from collections import deque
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
    work: Callable[[T], R],
    items: Iterable[T],
    pool: ThreadPoolExecutor,
    ahead: int,
    background: bool = False,
) -> Iterator[R]:
    """Yield the results in order, with up to ``ahead`` items in hand.

    Args:
        background: Whether a thread of its own reads ``items``, so that a slow source such as a
            pipe holds no result back.
    """
    stopped = threading.Event()

    def unless_stopped(item: T) -> R:
        if stopped.is_set():
            raise CancelledError
        return work(item)

    def submitted() -> Iterator[Future[R]]:
        try:
            for item in items:
                yield pool.submit(unless_stopped, item)
        except Exception as error:  # It is raised after the results before it.
            failed: Future[R] = Future()
            failed.set_exception(error)
            yield failed

    try:
        for future in (_read_by_thread if background else _read_ahead)(submitted(), ahead):
            yield future.result()
    finally:
        stopped.set()


def _read_ahead(futures: Iterator[Future[R]], ahead: int) -> Iterator[Future[R]]:
    waiting: deque[Future[R]] = deque()
    for future in futures:
        waiting.append(future)
        while waiting and (len(waiting) >= ahead or waiting[0].done()):
            yield waiting.popleft()
    yield from waiting


def _read_by_thread(futures: Iterator[Future[R]], ahead: int) -> Iterator[Future[R]]:
    waiting: queue.SimpleQueue[Future[R] | None] = queue.SimpleQueue()
    room, stopped = threading.Semaphore(ahead), threading.Event()

    def feed() -> None:
        try:
            while room.acquire() and not stopped.is_set() and (future := next(futures, None)):
                waiting.put(future)
        finally:
            waiting.put(None)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while future := waiting.get():
            yield future
            room.release()
    finally:
        stopped.set()
        room.release()
