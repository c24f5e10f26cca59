"""Give each core an image of its own. PyTorch would split every layer, and wait after each."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor


def take_one_core(usual: int) -> None:
    """Keep this thread's PyTorch work on it alone, and leave new threads their ``usual`` count."""
    torch.get_num_threads()  # A thread's first use would undo the setting.
    torch.set_num_threads(1)
    # That also set what any new thread starts with. Only another thread can put it back.
    undo = threading.Thread(target=torch.set_num_threads, args=[usual])
    undo.start()
    undo.join()


def map_on_cores(work: Callable[[Tensor], Tensor], items: Sequence[Tensor]) -> list[Tensor]:
    """Run ``work`` on each item without gradients, on as many threads as PyTorch would take."""
    threads, work = torch.get_num_threads(), torch.no_grad()(work)
    if threads == 1 or len(items) < threads:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads, initializer=take_one_core, initargs=(threads,)) as pool:
        return list(pool.map(work, items))
