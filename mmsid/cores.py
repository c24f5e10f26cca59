"""How many cores a process may fill."""

import os


def cores_per_rank() -> int:
    """The cores that this process may use, divided between torchrun's ranks on this machine."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
