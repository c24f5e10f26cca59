"""Share the scoring of a stream of paths between torchrun's ranks.

The first rank alone lists the files and writes the rows, so nodes need share only the inputs.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch.distributed as dist

from mmsid.errors import InputError
from mmsid.scoring.pool import batched

Score = Callable[[list[str]], list[dict[str, Any]]]
_PATHS_A_ROUND = 256  # For each rank. A kill loses at most one round's work.


@contextmanager
def joined() -> Iterator[None]:
    """Rows are small, so they travel by gloo on any device. A round of videos can take hours."""
    dist.init_process_group("gloo", timeout=timedelta(days=7))
    yield
    dist.destroy_process_group()


def lead(score: Score, paths: Iterable[str]) -> Iterator[dict[str, Any]]:
    """On the first rank: yield every rank's rows, in the order of ``paths``."""
    ranks = dist.get_world_size()
    for block in batched(paths, _PATHS_A_ROUND * ranks):
        parts = _round(score, block) or []
        yield from (parts[index % ranks][index // ranks] for index in range(len(block)))
    _round(score, [])


def follow(score: Score) -> None:
    """On the other ranks: work until the first has no more paths."""
    while _round(score, []) is not None:
        pass


def _round(score: Score, block: list[str]) -> list[Any] | None:
    rank, ranks, shared = dist.get_rank(), dist.get_world_size(), [block]
    with _peers():
        dist.broadcast_object_list(shared)
    if not shared[0]:
        return None
    rows = score(shared[0][rank::ranks])
    parts: list[Any] = [None] * ranks
    with _peers():
        dist.gather_object(rows, parts if rank == 0 else None)
    return parts


@contextmanager
def _peers() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise InputError("Another rank has stopped. Go on with --resume.") from error
