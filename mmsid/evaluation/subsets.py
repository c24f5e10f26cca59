"""Which predictions make up each subset, and the order of the subsets."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mmsid.io.labels import CLASSES, REAL, SHARED
from mmsid.io.predictions import Prediction


class Subset(NamedTuple):
    """The places of a subset's rows, and the name of the shared reals among them, if any."""

    rows: np.ndarray
    pool: str = ""


def benchmark_of(name: str) -> str | None:
    """The first part of ``BENCHMARK/SUBSET``, or ``None`` for a bare subset."""
    benchmark, slash, _ = name.partition("/")
    return benchmark if slash and benchmark else None


def group_subsets(rows: Sequence[Prediction]) -> dict[str, Subset]:
    """Group rows by subset, and lend the shared reals to each subset that lists no reals.

    A benchmark's own shared reals come before those of the whole set. A subset whose every file
    is broken gets none, or their accuracy would pass for its own. Shared reals that nobody borrows
    become a subset, so that every row is in at least one.
    """
    by_name: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        by_name[row.subset or _unnamed(row)].append(index)

    pools = {}
    for name in [name for name in by_name if name == _pool_for(name)]:
        members = by_name.pop(name)
        if reals := [index for index in members if rows[index].label == REAL]:
            pools[name] = reals
        for index in members:
            if rows[index].label != REAL:
                by_name[name.removesuffix(SHARED) + _unnamed(rows[index])].append(index)

    subsets, unused = {}, dict(pools)
    for name, members in by_name.items():
        pool = _pool_for(name) if _pool_for(name) in pools else SHARED
        lists_reals = any(rows[index].label == REAL for index in members)
        if pool in pools and not lists_reals and not all(rows[index].error for index in members):
            subsets[name] = Subset(np.array(members + pools[pool]), pool)
            unused.pop(pool, None)
        else:
            subsets[name] = Subset(np.array(members))
    for pool, members in unused.items():
        name = pool.removesuffix(SHARED) + CLASSES[REAL]
        while name in subsets:
            name += " (shared)"
        subsets[name] = Subset(np.array(members))
    return subsets


def in_order(names: Iterable[str], preferred: Iterable[str]) -> list[str]:
    """Order names as ``preferred`` does, the others sorted, with each benchmark kept together."""
    rank: dict[str, int] = {}
    for name in preferred:
        rank.setdefault(benchmark_of(name) or name, len(rank))
        rank.setdefault(name, len(rank))

    def place(name: str) -> list[tuple[int, str]]:
        return [(rank.get(part, len(rank)), part) for part in (benchmark_of(name) or name, name)]

    return sorted(names, key=place)


def _pool_for(name: str) -> str:
    benchmark = benchmark_of(name)
    return f"{benchmark}/{SHARED}" if benchmark else SHARED


def _unnamed(row: Prediction) -> str:
    return "videos" if row.video else "images"
