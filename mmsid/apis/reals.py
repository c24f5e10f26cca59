"""List a folder of reals to make pairs of, and refuse one that would give wrong labels."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mmsid.datasets.names import source_label
from mmsid.errors import require, some
from mmsid.io.inputs import Inputs
from mmsid.io.labels import FAKE, LABEL_NAMES, label_named
from mmsid.io.pairs import FAKES, REALS


def list_reals(root: Path, folder: Path) -> list[Path]:
    """The paths of the inputs below ``root``, without what lies in ``folder``."""
    require(root.is_dir(), f"There is no folder {root}.")
    top, out, *written = (
        Path(os.path.realpath(path)) for path in (root, folder, folder / REALS, folder / FAKES)
    )
    require(
        top != out and not any(map(top.is_relative_to, written)),
        f"--out {folder} would write among the reals in {root}. Choose a folder of its own.",
    )
    if out.is_relative_to(top):
        written.append(out)
    names = [
        Path(path).relative_to(root)
        for path in Inputs([str(root)])
        if not any(map(Path(os.path.realpath(path)).is_relative_to, written))
    ]
    require(names, f"{root} holds no images.")
    _require_no_fakes(root, names)
    return names


def _require_no_fakes(root: Path, names: Sequence[Path]) -> None:
    """Refuse a labelled tree. A name such as ``ai`` or ``firefly`` needs a second one beside it."""
    top = Path(os.path.abspath(root))
    folders = sorted({top / parent for name in names for parent in name.parents})
    sure = LABEL_NAMES[0] | LABEL_NAMES[1]
    fakes = [path for path in folders if sure.get(path.name.lower()) == FAKE]
    if not fakes and len(folders) > 2:
        beside = defaultdict(list)
        for path in folders:
            if labels := {label_named(path.name), source_label(path.name)} - {None}:
                beside[path.parent].append((path, labels))
        groups = (group for group in beside.values() if len(group) > 1)
        fakes = [path for group in groups for path, labels in group if FAKE in labels]
    require(
        not fakes,
        f"{root} holds fakes, which would be labelled real: {some(list(map(str, fakes)), most=3)}. "
        "Name a folder of reals alone.",
    )
