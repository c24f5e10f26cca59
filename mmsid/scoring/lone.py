"""Spread a graph over several cores while its inputs come one at a time, as a server's may."""

import os
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mmsid.scoring.onnx_runtime import OnnxRuntime

_PATIENCE = 3  # Inputs in a row without company. A second session takes time and memory to make.
_MOST_THREADS = 8
_REST_SECONDS = 60
_all: "weakref.WeakSet[Spreading]" = weakref.WeakSet()


class Spreading:
    """A runtime with the scores of ``runtime``. Inputs that overlap still get a core each."""

    batch = 1

    def __init__(self, runtime: OnnxRuntime, threads: int) -> None:
        self._narrow, self._threads = runtime, min(threads, _MOST_THREADS)
        self._wide: OnnxRuntime | None = None
        self._in_hand: list[None] = []
        self._alone = self._slow_runs = 0
        self._usual_seconds = self._rest_until = 0.0
        _all.add(self)

    @contextmanager
    def taking_input(self) -> Iterator[None]:
        """Surrounds all the work on one input, since decoding needs a core too."""
        self._in_hand.append(None)
        self._alone = self._alone + 1 if len(self._in_hand) == 1 else 0
        try:
            yield
        finally:
            self._in_hand.pop()

    def start_thread(self) -> None:
        """A session needs nothing of its threads."""

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = self._alone >= _PATIENCE and time.monotonic() >= self._rest_until
        runtime = self._narrow
        if spread:
            self._wide = runtime = self._wide or OnnxRuntime(runtime.graph, self._threads)
        start = time.monotonic()
        outputs = runtime(images)
        seconds = (time.monotonic() - start) / len(images)
        if not spread:
            self._usual_seconds, self._slow_runs = seconds, 0
        else:
            self._slow_runs = self._slow_runs + 1 if seconds > self._usual_seconds else 0
            if self._slow_runs >= _PATIENCE:  # Other programs have the cores.
                self._rest_until = start + _REST_SECONDS
        return outputs


def _end_threads() -> None:
    for spreading in list(_all):
        spreading._wide = None


if os.name == "posix":  # A child would wait for threads that it does not have.
    os.register_at_fork(before=_end_threads)
