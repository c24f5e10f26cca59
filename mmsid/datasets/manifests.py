"""List the images that a CSV manifest names."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from mmsid.datasets.file_list import FileList, Group, Listing, NoSplitError, pack
from mmsid.datasets.folders import title
from mmsid.datasets.subsets import Place, name_subsets
from mmsid.errors import require
from mmsid.io.manifest import ManifestRow, read_manifest


def list_manifest(manifest: Path, base: Path, split: str, needs_splits: bool) -> Listing:
    """List a manifest's rows of one split.

    Args:
        manifest: The CSV file.
        base: The folder that its relative paths start from.
        split: ``'train'``, ``'val'`` or ``'test'``.
        needs_splits: Whether to refuse a manifest without a ``split`` column.
    """
    names = defaultdict(list)
    for path, row in distinct_rows(manifest, base, read_manifest(manifest)).items():
        if row.split is None and needs_splits:
            raise NoSplitError(f"{manifest} needs a split column that says train, val or test.")
        if row.split in (split, None):
            names[row.subset, row.label].append(path.encode())
    if not names:
        raise NoSplitError(f"{manifest} has no rows for the {split} split.")

    kinds = sorted(names)
    top = title(base)
    places = [Place(label, (top, subset) if subset else (top,)) for subset, label in kinds]
    groups = [
        Group(str(base), pack(names[kind]), place.label, subset)
        for kind, place, subset in zip(kinds, places, name_subsets(places), strict=True)
    ]
    files = FileList(groups)
    require(
        any(os.path.exists(file["img_path"]) for file in files),
        f"None of the files in {manifest} exists, {files[0]['img_path']} for one. "
        f"Relative paths start from {base}.",
    )
    return Listing(groups)


def distinct_rows(
    manifest: Path, base: Path, rows: Iterable[ManifestRow]
) -> dict[str, ManifestRow]:
    """Keep each file's first row, and refuse rows that disagree about it."""
    prefix = os.path.join(os.path.abspath(base), "")
    distinct: dict[str, ManifestRow] = {}
    for row in rows:
        first = distinct.setdefault(os.path.normpath(row.path).removeprefix(prefix), row)
        if first is row:
            continue
        for column, advice in (
            ("label", "Keep the right one."),
            ("split", "A model must not be scored on an image that it has seen."),
            ("subset", "List it once; a real image with the subset * is shared."),
        ):
            require(
                getattr(first, column) == getattr(row, column),
                f"{manifest}, lines {first.line} and {row.line}: "
                f"{row.path} has two {column}s. {advice}",
            )
    return distinct
