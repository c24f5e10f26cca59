"""List a folder that holds one folder for each benchmark."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from mmsid.datasets.file_list import Group, Listing
from mmsid.datasets.folders import list_tree
from mmsid.datasets.names import benchmark_key, known_benchmark, serves, split_named
from mmsid.datasets.walk import read_folder
from mmsid.errors import require
from mmsid.io.labels import FAKE, REAL, SHARED, label_named

Benchmarks = Mapping[str, Sequence[str] | None]


def find_benchmarks(root: Path) -> Benchmarks:
    """If ``root`` holds several published benchmarks, take each of its folders for one."""
    children = read_folder(root).children
    if any(split_named(child) or label_named(child) is not None for child in children):
        return {}
    if sum(known_benchmark(child) is not None for child in children) < 2:
        return {}
    return {known_benchmark(child) or child: None for child in children}


def list_benchmarks(root: Path, split: str, benchmarks: Benchmarks) -> Listing:
    """List the subsets that are asked for, as ``BENCHMARK/SUBSET``, and name the absent ones."""
    return join_benchmarks(
        benchmarks, lambda name, wanted: (name, _list_one(root, split, name, wanted))
    )


def join_benchmarks(
    benchmarks: Benchmarks, list_one: Callable[[str, Sequence[str]], tuple[str, Listing]]
) -> Listing:
    """Join what ``list_one`` finds of each benchmark, under the name that it gives."""
    require(
        isinstance(benchmarks, Mapping)
        and all(isinstance(subsets, list | tuple | None) for subsets in benchmarks.values()),
        f"benchmarks must map each name to a list of subsets, or to None for all: {benchmarks}.",
    )
    whole = Listing()
    for key, wanted in benchmarks.items():
        name, listing = list_one(key, wanted or ())
        whole.warnings += listing.warnings
        whole.other_files += listing.other_files
        whole.groups += [g._replace(subset=f"{name}/{g.subset}") for g in listing.groups]
        whole.absent += [f"{name}/{s}" for s in listing.absent] if listing.groups else [name]
    return whole


def _list_one(root: Path, split: str, name: str, wanted: Sequence[str]) -> Listing:
    """List the first folder that has the benchmark's name and any of the wanted images."""
    children = sorted(read_folder(root).children, key=lambda child: child != name)
    folders = [(child, root / child) for child in children]
    for folder, path in [*folders, (Path(os.path.abspath(root)).name, root)]:
        if benchmark_key(folder) == benchmark_key(name) and serves(folder, split):
            listing = list_tree(path, split, wanted)
            if wanted:
                listing.groups, listing.absent = select(listing.groups, wanted)
            if listing.groups:
                return listing
    return Listing()


def select(groups: list[Group], wanted: Sequence[str]) -> tuple[list[Group], list[str]]:
    """Return the wanted groups in the order asked, and the subsets that have no fakes."""
    reals, fakes = ({g.subset for g in groups if g.label == label} for label in (REAL, FAKE))
    kept = [subset for subset in dict.fromkeys(wanted) if subset in fakes]
    if not reals.issuperset(kept):
        kept.append(SHARED)
    selected = [group for subset in kept for group in groups if group.subset == subset]
    return selected, [subset for subset in wanted if subset not in fakes]
