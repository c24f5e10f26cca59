"""Draw what SAFE's and ACMF's papers draw, of files and of whole data sets."""

import itertools
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from mmsid.apis.drawing import Drawer
from mmsid.apis.sampling import Say, is_data_set, sample_classes
from mmsid.datasets.names import SPLITS
from mmsid.errors import require
from mmsid.io.atomic import write_atomically
from mmsid.io.figures import SUMMARY, is_output
from mmsid.models import MFRPreprocessor
from mmsid.ops.correlation import WINDOW
from mmsid.scoring.attending import Attender

OUT = "work_dirs/explain"
LIMIT = 200
_LARGEST_WINDOW = 16
PathLike = str | os.PathLike[str]


def explain(
    paths: PathLike | Iterable[PathLike],
    model: str | Path | None = None,
    out: PathLike = OUT,
    *,
    limit: int = LIMIT,
    split: str | None = None,
    window: int = WINDOW,
    mask_ratio: float | None = None,
    device: str | None = None,
    face_model: str | Path | None = None,
    aligned: bool = False,
    say: Say = lambda message: None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> dict[str, Any]:
    """Draw each file, each data set and each pair of data sets, and return ``explain.json``.

    A file that cannot be used is listed under ``broken``, and raises nothing.

    Args:
        paths: Files, and data sets: folders or manifests.
        model: A zoo name or a checkpoint. Without one there is no Grad-CAM, and no download.
        out: The folder of the figures and of ``explain.json``.
        limit: The most images to read of each class of a data set.
        split: The one split of each data set to read. By default all count.
        window: The side of the local correlation's window.
        mask_ratio: MFR's r. By default the model's, or else the paper's.
        device: Where the model runs. By default a GPU where there is one.
        face_model: For a face model, YuNet's weights. By default they are downloaded.
        aligned: For a face model, whether the inputs are aligned crops already.
        say: Hears what a user should know about the inputs.
        progress: Is called after each image with the number done and their total.
    """
    require(limit > 0, f"--limit must be positive, not {limit}.")
    require(split in (None, *SPLITS), f"--split is one of {', '.join(SPLITS)}, not {split}.")
    require(2 <= window <= _LARGEST_WINDOW, f"--window is 2 to {_LARGEST_WINDOW}, not {window}.")
    require(0 <= (mask_ratio or 0) <= 1, f"--mask-ratio is from 0 to 1, not {mask_ratio}.")
    require(
        model is not None or not (device or face_model or aligned),
        "--device, --face-model and --aligned need --model.",
    )
    folder = Path(out).expanduser()
    require(folder.is_dir() or not folder.exists(), f"--out takes a folder, and {out} is a file.")
    named = _inputs([paths] if isinstance(paths, str | os.PathLike) else paths, say)
    data_sets = {p: sample_classes(p, split, limit, say) for p in named if is_data_set(p)}
    files = [path for path in named if path not in data_sets]
    total = len(files) + sum(len(s.paths) for each in data_sets.values() for s in each.values())
    attender = None if model is None else Attender(model, device, face_model, aligned, say)
    done = itertools.count(1)
    drawer = Drawer(attender, folder, lambda: progress(next(done), total))

    mfr = _mfr(attender, mask_ratio)
    drawn = [entry for path in files if (entry := drawer.file(path, window, mfr))]
    averaged = [drawer.data_set(path, samples) for path, samples in data_sets.items()]
    result = {
        "format": 1,
        "model": attender and attender.name,
        "layer": attender and attender.layer,
        "limit": limit,
        "split": split,
        "files": drawn,
        "data_sets": averaged,
        "overlaps": [drawer.pair(*pair) for pair in itertools.combinations(drawer.attended, 2)],
        "broken": drawer.broken,
    }
    write_atomically(folder / SUMMARY, json.dumps(result, indent=2).encode())
    return result


def _inputs(paths: Iterable[PathLike], say: Say) -> list[str]:
    """Each path once, and none that an earlier run wrote, as a shell's ``*`` would give."""
    distinct: dict[str, str] = {}
    for path in map(os.path.expanduser, paths):
        if is_output(os.path.realpath(path)):
            say(f"Passed over {path}, which is named as this command's own output is.")
        else:
            distinct.setdefault(os.path.realpath(path), path)
    named = list(distinct.values())
    require(named, "Name the files or folders to explain.")
    require(any(map(os.path.lexists, named)), f"There is no file or folder {named[0]}.")
    return named


def _mfr(attender: Attender | None, ratio: float | None) -> MFRPreprocessor:
    own = attender and attender.model.data_preprocessor
    mfr = own if isinstance(own, MFRPreprocessor) else MFRPreprocessor()
    return mfr if ratio is None else MFRPreprocessor(mfr.d, ratio, mfr.cell_size)
