"""Make aligned fakes of a folder of reals, through diffusion autoencoders."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from mmsid.apis.pair_store import AUTOENCODER, Autoencoders, Job, PairStore
from mmsid.apis.reals import list_reals
from mmsid.errors import ImageError, require, some
from mmsid.io.images import MIN_SIDE
from mmsid.io.pairs import write_png
from mmsid.io.writable import require_writable

if TYPE_CHECKING:
    from mmsid.models.autoencoders import RoundTrip

_DEVICE = re.compile(r"(cpu|cuda|mps|xpu)(:\d+)?")
_PIXELS_A_PASS = {"cuda": 8 * 256**2}  # Any other device takes one crop at a time.


@dataclass
class Summary:
    """What a run did.

    Attributes:
        inputs: How many images and videos the folder holds.
        resumed: How many of them had all their fakes already.
        fakes: How many fakes this run wrote.
        failed: Why each input that lacks a fake was passed over, by its path.
        stale: The stored crops of those inputs that could not be confirmed against them.
    """

    inputs: int
    resumed: int = 0
    fakes: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)


def synthesize(
    reals: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    autoencoders: Autoencoders = AUTOENCODER,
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
    store = PairStore(folder, autoencoders)
    for written in (store.reals, *store.makers.values()):
        require_writable(written)
    names = list_reals(root, folder) if only is None else only
    outside = [str(name) for name in names if name.is_absolute() or ".." in name.parts]
    require(not outside, f"These are not relative paths below {root}: {some(outside, 3)}.")

    summary = Summary(len(names))
    load = cache(partial(_load, device=device, precision=precision, say=say))

    def fail(source: Path, error: ImageError) -> None:
        summary.failed[str(source)] = reason = error.reason
        say(f"Passed over {source}: {reason}")

    waiting: list[Job] = []
    for seen, name in enumerate(names, 1):
        try:
            job = store.job(root, name, size)
        except ImageError as error:
            fail(root / name, error)
            if os.path.exists(crop := store.crop_of(name)):
                summary.stale.append(str(crop))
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


def _load(name: str, device: str | None, precision: str, say: Callable[[str], None]) -> "RoundTrip":
    from mmsid.engine.hardware import has_bf16, reuse_freed_memory
    from mmsid.models.autoencoders import RoundTrip, load_autoencoder
    from mmsid.scoring.loading import default_device

    trip = RoundTrip(load_autoencoder(name), device or default_device(), precision)
    if precision == "bf16" and not has_bf16(trip.device.type):
        say("This processor only emulates bfloat16. --precision fp32 is faster on it.")
    reuse_freed_memory()
    return trip


def _write_reals(jobs: Sequence[Job], say: Callable[[str], None]) -> None:
    """Orphans go first, so that a kill at any point leaves no fake beside another's real."""
    for job in jobs:
        for orphan in job.orphans:
            orphan.unlink()
            say(f"Removed {orphan}, whose real is gone.")
        if not job.real.exists():
            write_png(job.real, job.crop, job.compression)


def _write_fakes(
    jobs: Sequence[Job], trips: dict[str, "RoundTrip"], fail: Callable[[Path, ImageError], None]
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
