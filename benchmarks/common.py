"""Name the processor, and time contenders side by side."""

import multiprocessing
import platform
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

_prepared: list[Callable[[], object]] = []


def processor() -> str:
    """The CPU's name, its family and model, and whether it has bf16 instructions."""
    cpuinfo = Path("/proc/cpuinfo")
    if not cpuinfo.exists():
        return f"{platform.processor() or platform.machine()} (bf16 unknown)"
    lines = (line.partition(":") for line in cpuinfo.read_text().splitlines())
    info = {key.strip(): value.strip() for key, _, value in lines}
    flags = set(info.get("flags", info.get("Features", "")).split())
    bf16 = "bf16" if flags & {"avx512_bf16", "amx_bf16", "bf16"} else "no bf16"
    name = info.get("model name", platform.machine())
    return f"{name} (family {info.get('cpu family', '?')}, model {info.get('model', '?')}, {bf16})"


def hardware() -> str:
    """The GPU, if there is one, and the processor."""
    import torch

    card = f"{torch.cuda.get_device_name()} on " if torch.cuda.is_available() else ""
    return card + processor()


def compare(
    contenders: Mapping[str, Callable[[], object]],
    rounds: int = 5,
    items: int = 1,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Print and return each contender's best time an item, in seconds.

    After a call each to warm up, the contenders take turns, so that a slow spell of the machine
    falls on all of them. Ratios are against the first.

    Args:
        contenders: Functions that each do the same work, by name.
        rounds: How many times each is timed.
        items: How many items one call handles.
        clock: ``time.process_time`` leaves out the time that other processes take.
    """
    for run in contenders.values():
        run()
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in contenders.items():
            start = clock()
            run()
            best[name] = min(best[name], (clock() - start) / items)
    baseline, width = next(iter(best.values())), max(map(len, best))
    for name, seconds in best.items():
        print(f"  {name:<{width}}  {seconds * 1000:9.3f} ms  {baseline / seconds:6.2f}x")
    return best


def in_own_process(
    prepare: Callable[..., Callable[[], object]], *args: Any, **kwargs: Any
) -> Callable[[], None]:
    """A contender that ``prepare`` makes in a new process, which then runs it on each call.

    The runner tunes its process's allocator, and the reference must not share in that.
    """
    process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    process.submit(_prepare, prepare, args, kwargs).result()
    return lambda: process.submit(_run).result()


def _prepare(prepare: Callable[..., Callable[[], object]], args: Any, kwargs: Any) -> None:
    multiprocessing.set_start_method(None, force=True)  # The platform's own, for loader workers.
    _prepared.append(prepare(*args, **kwargs))


def _run() -> None:
    _prepared[0]()
