"""Make aligned fakes of a folder of reals, through diffusion autoencoders."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from mmsid.errors import ImageError, require, some
from mmsid.io.images import MIN_SIDE, read_image
from mmsid.io.inputs import Inputs, is_video
from mmsid.io.labels import FAKE, LABEL_NAMES, label_named
from mmsid.io.pairs import (
    FAKES,
    REALS,
    Compression,
    compression_of,
    fake_folders,
    is_ours,
    stored_name,
    write_png,
)
from mmsid.io.writable import require_writable
from mmsid.ops.crop import crop_on_grid

if TYPE_CHECKING:
    from mmsid.models.autoencoders import RoundTrip

T = TypeVar("T")

AUTOENCODER = "stabilityai/sd-vae-ft-mse"
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_DEVICE = re.compile(r"(cpu|cuda|mps|xpu)(:\d+)?")
_LONGEST_NAME = 255
_PIXELS_A_PASS = {"cuda": 8 * 256**2}  # Any other device takes one crop at a time.


@dataclass
class Summary:
    """What a run did.

    Attributes:
        inputs: How many images and videos the folder holds.
        resumed: How many of them had all their fakes already.
        fakes: How many fakes this run wrote.
        failed: Why each input that lacks a fake was passed over, by its path.
    """

    inputs: int
    resumed: int = 0
    fakes: int = 0
    failed: dict[str, str] = field(default_factory=dict)


class _Job(NamedTuple):
    """One real: its crop, and the path of each missing fake by its autoencoder."""

    source: Path
    real: Path
    crop: np.ndarray
    compression: Compression | None
    missing: dict[str, Path]
    orphans: list[Path]  # Fakes whose real is gone, and which may be of other pixels.


def synthesize(
    reals: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    autoencoders: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = AUTOENCODER,
    only: Sequence[Path] | None = None,
    size: int = 256,
    device: str | None = None,
    precision: str = "fp32",
    progress: Callable[[int, int], object] = lambda done, total: None,
    say: Callable[[str], None] = lambda message: None,
) -> Summary:
    """Write whatever ``out`` lacks of each real's crop and its fakes.

    Args:
        reals: A folder of real images.
        out: The folder for ``real/`` and ``fake/``.
        autoencoders: Names on the Hugging Face hub, or folders. Each real goes through each.
        only: The files to take, relative to ``reals``, in place of all that it holds.
        size: The most pixels a side of a crop.
        device: ``'cpu'``, ``'cuda'`` or ``'cuda:N'``. By default a GPU where there is one.
        precision: ``'fp32'`` or ``'bf16'``.
        progress: Is called with the inputs done, and their total.
        say: Is called with each message for the user.
    """
    root, folder = Path(reals).expanduser(), Path(out).expanduser()
    require(size >= MIN_SIDE, f"--size must be {MIN_SIDE} or more, not {size}.")
    require(precision in ("fp32", "bf16"), f"The precision is fp32 or bf16, not {precision}.")
    require(
        device is None or _DEVICE.fullmatch(str(device)),
        f"The device is cpu, cuda, cuda:N, mps or xpu, not {device}.",
    )
    makers = fake_folder_of_each(autoencoders, folder)
    for written in (folder / REALS, *makers.values()):
        require_writable(written)
    names = _list_reals(root, folder) if only is None else only
    outside = [str(name) for name in names if name.is_absolute() or ".." in name.parts]
    require(not outside, f"These are not relative paths below {root}: {some(outside, 3)}.")

    summary, all_makers = Summary(len(names)), sorted({*makers.values(), *fake_folders(folder)})
    load = cache(partial(_load, device=device, precision=precision, say=say))

    def fail(source: Path, error: ImageError) -> None:
        summary.failed[str(source)] = reason = error.reason or str(error)
        say(f"Passed over {source}: {reason}")

    waiting: list[_Job] = []
    for seen, name in enumerate(names, 1):
        try:
            job = _job(root, name, folder, size, makers, all_makers)
        except ImageError as error:
            fail(root / name, error)
        else:
            summary.resumed += not job.missing
            waiting += [job] * bool(job.missing)
        # Before any writing, so that a wrong autoencoder leaves nothing behind.
        trips = {maker: load(maker) for job in waiting for maker in job.missing}
        room = max((_PIXELS_A_PASS.get(trip.device.type, 0) for trip in trips.values()), default=0)
        if waiting and (len(waiting) >= room // size**2 or seen == len(names)):
            progress(seen - len(waiting), len(names))
            _write_reals(waiting, say)
            summary.fakes += _write_fakes(waiting, trips, fail)
            waiting = []
        progress(seen - len(waiting), len(names))
    return summary


def fake_folder_of_each(
    autoencoders: str | os.PathLike[str] | Sequence[str | os.PathLike[str]], folder: Path
) -> dict[str, Path]:
    """Where each autoencoder's fakes go."""
    given = [autoencoders] if isinstance(autoencoders, str | os.PathLike) else autoencoders
    require(given, "Name at least one autoencoder.")
    makers: dict[str, Path] = {}
    for name in map(os.path.expanduser, given):
        require(
            os.path.isdir(name) or (_HUB_NAME.fullmatch(name) and not os.path.exists(name)),
            f"--autoencoder takes a folder, or a name such as {AUTOENCODER}, not {name!r}.",
        )
        last = os.path.basename(os.path.abspath(name))
        require(not last.startswith("."), f"The fakes of {name} would be hidden. Rename it.")
        for other, path in makers.items():
            require(
                path.name.casefold() != last.casefold(),
                f"{other} and {name} would both write to {path}. Rename one, or link to it.",
            )
        makers[name] = folder / FAKES / last
    return makers


def _list_reals(root: Path, folder: Path) -> list[Path]:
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
        from mmsid.datasets.names import source_label  # Its package imports torch.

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


def _job(
    root: Path,
    name: Path,
    folder: Path,
    size: int,
    makers: dict[str, Path],
    all_makers: Sequence[Path],
) -> _Job:
    """Compare one input with what is stored of it. ImageError says why it must be passed over."""
    source, stored = root / name, stored_name(name)
    if is_video(source):
        raise ImageError("it is a video")
    if len(os.fsencode(stored.name)) > _LONGEST_NAME:
        raise ImageError("its name is too long to take .png")
    crop, real = crop_on_grid(read_image(source), size), folder / REALS / stored
    missing, orphans = {maker: path / stored for maker, path in makers.items()}, []
    if not _is_stored(real):
        orphans = [path / stored for path in all_makers if _is_stored(path / stored)]
    elif np.array_equal(crop, _read_stored(read_image, real)):
        missing = {maker: path for maker, path in missing.items() if not _is_stored(path)}
    else:
        raise ImageError(
            f"{real} is of another --size, or the image has changed. "
            "Delete that crop to make the pair again, or write to another folder."
        )
    return _Job(source, real, crop, compression_of(source), missing, orphans)


def _is_stored(path: Path) -> bool:
    """Whether we have written ``path``. Anyone else's file there is an error."""
    if not os.path.lexists(path):
        return False
    if not (path.is_file() and _read_stored(is_ours, path)):
        raise ImageError(f"{path} exists, and this command did not write it.")
    return True


def _read_stored(read: Callable[[Path], T], path: Path) -> T:
    try:
        return read(path)
    except ImageError as error:  # Its bare reason would seem to be about the input.
        raise ImageError(f"{path} is damaged. Delete it to make it again.") from error


def _load(name: str, device: str | None, precision: str, say: Callable[[str], None]) -> "RoundTrip":
    from mmsid.engine.hardware import has_bf16, reuse_freed_memory
    from mmsid.models.autoencoders import RoundTrip, load_autoencoder
    from mmsid.scoring.loading import default_device

    trip = RoundTrip(load_autoencoder(name), device or default_device(), precision)
    if precision == "bf16" and not has_bf16(trip.device.type):
        say("This processor only emulates bfloat16. --precision fp32 is faster on it.")
    reuse_freed_memory()
    return trip


def _write_reals(jobs: Sequence[_Job], say: Callable[[str], None]) -> None:
    """Orphans go first, so that a kill at any point leaves no fake beside another's real."""
    for job in jobs:
        for orphan in job.orphans:
            orphan.unlink()
            say(f"Removed {orphan}, whose real is gone.")
        if not job.real.exists():
            write_png(job.real, job.crop, job.compression)


def _write_fakes(
    jobs: Sequence[_Job], trips: dict[str, "RoundTrip"], fail: Callable[[Path, ImageError], None]
) -> int:
    from mmsid.engine.hardware import without_tf32

    passes, count = defaultdict(list), 0
    for job in jobs:
        for maker in job.missing:
            passes[maker, job.crop.shape].append(job)
    for (maker, _), alike in passes.items():
        try:
            with without_tf32():
                fakes = trips[maker].batch([job.crop for job in alike])
        except ImageError as error:
            for job in alike:
                fail(job.source, ImageError(f"{maker}: {error}"))
            continue
        for job, fake in zip(alike, fakes, strict=True):
            write_png(job.missing[maker], fake)
        count += len(alike)
    return count
