"""Which predictions make up each subset, and the order of the subsets."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mmsid.io.labels import CLASSES, REAL, SHARED
from mmsid.io.predictions import Prediction

UNNAMED = "images"


class Subset(NamedTuple):
    """A subset's rows, and whether the reals among them are shared ones."""

    rows: list[Prediction]
    shared_reals: bool = False


def benchmark_of(name: str) -> str | None:
    """The first part of ``BENCHMARK/SUBSET``, or ``None`` for a bare subset."""
    benchmark, slash, _ = name.partition("/")
    return benchmark if slash and benchmark else None


def group_subsets(predictions: Iterable[Prediction]) -> dict[str, Subset]:
    """Group rows by subset, and lend the shared reals to each subset that lists no reals.

    A benchmark's own shared reals come before those of the whole set. A subset whose every file
    is broken gets none, or their accuracy would pass for its own. Shared reals that nobody borrows
    become a subset, so that every row is in at least one.
    """
    by_name: dict[str, list[Prediction]] = defaultdict(list)
    for row in predictions:
        by_name[row.subset or UNNAMED].append(row)

    pools = {}
    for name in [name for name in by_name if name == _pool_for(name)]:
        rows = by_name.pop(name)
        if reals := [row for row in rows if row.label == REAL]:
            pools[name] = reals
        if fakes := [row for row in rows if row.label != REAL]:
            by_name[name.removesuffix(SHARED) + UNNAMED] += fakes

    subsets, unused = {}, dict(pools)
    for name, rows in by_name.items():
        pool = _pool_for(name) if _pool_for(name) in pools else SHARED
        lists_reals = any(row.label == REAL for row in rows)
        if pool in pools and not lists_reals and not all(row.error for row in rows):
            subsets[name] = Subset(rows + pools[pool], shared_reals=True)
            unused.pop(pool, None)
        else:
            subsets[name] = Subset(rows)
    for pool, rows in unused.items():
        name = pool.removesuffix(SHARED) + CLASSES[REAL]
        while name in subsets:
            name += " (shared)"
        subsets[name] = Subset(rows)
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
