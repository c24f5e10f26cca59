"""Time contenders side by side, as functions or as whole processes."""

import multiprocessing
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Name = TypeVar("Name")
Work = Callable[[], object]

_prepared: list[Work] = []
# A child's peak starts at its parent's size, so a small process stands between.
_WATCHER = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def best(
    contenders: Mapping[Name, Work],
    rounds: int = 2,
    items: int = 1,
    warm: bool = True,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[Name, float]:
    """Each contender's best time an item. They take turns, so a slow spell falls on all of them.

    Args:
        items: How many items one call handles.
        warm: Whether each is first called once, untimed.
    """
    times: dict[Name, list[float]] = {name: [] for name in contenders}
    for _ in range(warm + rounds):
        for name, run in contenders.items():
            start = clock()
            run()
            times[name].append((clock() - start) / items)
    return {name: min(seconds[warm:]) for name, seconds in times.items()}


def once(work: Work, clock: Callable[[], float] = time.perf_counter) -> float:
    return best({"": work}, rounds=1, warm=False, clock=clock)[""]


def in_own_process(prepare: Callable[..., Work], *args: Any) -> Work:
    """A contender that ``prepare`` makes in a new process, which then runs it on each call.

    mmsid tunes its process's allocator, and the reference must not share in that.
    """
    process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    process.submit(_prepare, prepare, args).result()
    return lambda: process.submit(_run).result()


def _prepare(prepare: Callable[..., Work], args: Any) -> None:
    multiprocessing.set_start_method(None, force=True)  # The platform's own, for loader workers.
    sys.stdout = sys.stderr  # Standard output is for the table.
    warnings.filterwarnings("ignore", "Fail to import")  # Of MMCV's operators.
    _prepared.append(prepare(*args))


def _run() -> object:
    return _prepared[0]()


class Process:
    """A contender that runs Python with these arguments. ``lines`` is what it printed last."""

    def __init__(self, *args: object, statuses: tuple[int, ...] = (0,)) -> None:
        self._command, self._statuses = [sys.executable, *map(str, args)], statuses
        self.lines: list[str] = []

    def __call__(self) -> None:
        ended = subprocess.run(self._command, capture_output=True, text=True)
        if ended.returncode not in self._statuses:
            raise RuntimeError(f"{self._command} failed:\n{ended.stderr}")
        self.lines = ended.stdout.splitlines()


def mmsid(*args: object) -> Process:
    return Process("-m", "mmsid", *args)


def watched(*args: object, statuses: tuple[int, ...] = (0,)) -> dict[str, Any]:
    """Run ``mmsid`` once, and give a row its time and its largest process's peak memory."""
    process = Process("-c", _WATCHER, sys.executable, "-m", "mmsid", *args, statuses=statuses)
    return {"ours": once(process), "note": f"{int(process.lines[-1]) / 1024:,.0f} MiB"}
