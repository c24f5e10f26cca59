"""What commands on labelled data share: their model, data and hardware, and what they print."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from mmsid.cli.console import progress_bar, say, show

_BROKEN_SHOWN = 20


def add_shared_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Return the group of a face model's options."""
    add = parser.add_argument
    add("model", metavar="MODEL", help="a name from `mmsid models`, or a checkpoint")
    add("data", metavar="DATA", help="the data's folder, one split's folder, or a CSV manifest")
    add("--device", metavar="D", help="cpu, cuda or cuda:N (a GPU where there is one)")
    add("--workers", type=int, metavar="N", help="threads (one for each core)")
    faces = parser.add_argument_group("with a face model")
    add = faces.add_argument
    add("--no-adapt", dest="adapt", action="store_false", help="do not adapt to each video")
    add("--compression", choices=("c23", "c40", "raw"), help="of FF++ and DFD (c23)")
    return faces


@contextmanager
def arguments(args: argparse.Namespace, title: str = "Scoring") -> Iterator[dict[str, Any]]:
    """Give the options that were set, with a progress bar and a voice on standard error."""
    given = {k: v for k, v in vars(args).items() if v is not None and k not in ("run", "debug")}
    with progress_bar(title) as progress:
        yield given | {"progress": progress, "say": say}


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A table whose first column is flush left, and the others flush right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def name_broken(broken: Sequence[Mapping[str, str]]) -> int:
    """Name the files that were not scored, and return the exit status."""
    if broken:
        say(f"Broken files, left out: {len(broken):,}")
        show([f"  {file['path']}: {file['error']}" for file in broken[:_BROKEN_SHOWN]], sys.stderr)
    if (rest := len(broken) - _BROKEN_SHOWN) > 0:
        show([f"  and {rest:,} more"], sys.stderr)
    return 1 if broken else 0
