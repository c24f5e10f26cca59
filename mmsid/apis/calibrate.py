"""Fit a model's temperature and thresholds to labelled data, and write a new checkpoint."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mmsid.datasets import cases as listing
from mmsid.datasets.folders import title
from mmsid.datasets.names import split_named
from mmsid.datasets.videos.layouts import Request
from mmsid.errors import require, some
from mmsid.evaluation.calibration import TEMPERATURES, Fit, fit, needed
from mmsid.evaluation.run import VIDEO, Run
from mmsid.io.cache import short_hash
from mmsid.io.face_crops import Settings
from mmsid.io.labels import CLASSES, FAKE, REAL
from mmsid.io.writable import check_out
from mmsid.scoring import zoo
from mmsid.scoring.calibrated import Original, record
from mmsid.scoring.labelled import LabelledScorer, Progress

# How far another runtime may move a logit, as `upper_threshold` takes it. FAC's steps magnify it.
_NOISE = {"none": 1e-4, "FAC (paper)": 1e-2}
_SUFFIXES = (".pth", ".pt")


def calibrate(
    model: str | Path,
    data: str | os.PathLike[str],
    out: str | Path,
    *,
    fpr: float = 0.02,
    miss: float = 0.05,
    confidence: float = 0.95,
    reals_only: bool = False,
    overwrite: bool = False,
    adapt: bool = True,
    compression: str = "c23",
    device: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> dict[str, Any]:
    """Return what ``out`` stores as its calibration, with the ``broken`` files.

    Args:
        model: A zoo name, one of our checkpoints, or one of the authors'.
        data: A folder or manifest of images, or of face crops. Of its splits, val is used.
        out: The new checkpoint.
        fpr: The largest share of reals that may be called fake.
        miss: The largest share of fakes that may be called real.
        confidence: With which each of these two bounds holds.
        reals_only: Whether to pass over any fakes. Without fakes, nothing is ever called real.
        overwrite: Whether ``out`` may exist. It is never the model's own file.
        adapt: For a face model, whether to calibrate it with adaptation. ``detect`` follows.
        compression: Of FaceForensics++.
        device: As in ``SIDInferencer``, as are ``workers`` and ``say``.
        progress: Is called with the images or videos done, and their total.
    """
    for option, value in (("--fpr", fpr), ("--miss", miss), ("--confidence", confidence)):
        require(1e-9 <= value < 1, f"{option} is a share between 0 and 1, not {value}.")
    out, data = Path(out).expanduser(), os.fspath(data)
    check_out(out, _SUFFIXES, [zoo.locate(model)[1]], overwrite)
    scorer = LabelledScorer(model, device, adapt, workers, say)
    name, path, digest = scorer.file
    original = Original(path)
    require(short_hash(path) == digest, f"{model} changed while it was being read.")

    cases = _list(scorer, data, compression, say)
    rates = {REAL: fpr}
    if reals_only:
        cases = [case for case in cases if case[0].label == REAL]
    elif any(case[0].label == FAKE for case in cases):
        rates[FAKE] = miss
    _require_enough(listing.class_counts(cases), rates, confidence, scorer.unit, f"{data} has")

    run = Run.of(scorer.sweep(cases, progress=progress).rows)
    broken = [{"path": row.path, "error": row.error} for row in run.rows if row.error]
    labels, logits, _ = run.sample(run.files, VIDEO if scorer.unit == "videos" else "")
    logits = logits * original.temperature  # As they were before any calibration.
    reals, fakes = logits[labels == REAL], logits[labels == FAKE]
    named = some([f"{file['path']} ({file['error']})" for file in broken], 3)
    left = f"the broken files, {named}, leave"
    _require_enough((len(reals), len(fakes)), rates, confidence, scorer.unit, left)

    found = fit(reals, fakes, fpr, miss, confidence, _NOISE[scorer.adaptation])
    if found.temperature in TEMPERATURES:
        say(
            f"The temperature stopped at its limit of {found.temperature:g}. The bounds still hold."
        )
    if not len(fakes):  # Reals alone say nothing against an earlier temperature.
        found = Fit(original.temperature, found.fake_above / original.temperature, None)
    calibration = record(found, reals, fakes, fpr, miss, confidence) | {
        "unit": scorer.unit,
        "adaptation": scorer.adaptation if scorer.unit == "videos" else None,
        "model": name,
        "data": title(Path(data)) if Path(data).is_dir() else Path(data).name,
    }
    check_out(out, _SUFFIXES, [path], overwrite)  # Scoring may have taken hours.
    original.save(calibration, out)
    return calibration | {"broken": broken}


def _list(
    scorer: LabelledScorer, data: str, compression: str, say: Callable[[str], None]
) -> list[listing.Case]:
    videos = scorer.unit == "videos"
    split = listing.validation_split(data, videos)
    if videos:  # As many frames and faces as detect takes.
        listed = listing.video_cases(data, Request(split, compression), Settings().frames, True)
    else:
        listed = listing.image_cases(data, split)
    fault = scorer.crop_fault(listed, ("margin", "size", "frames"))
    require(not fault, f"{fault} The bounds would not hold. Extract them again.")
    if None in listed.made or scorer.crop_fault(listed, ("detector", "min_score")):
        say(
            "Some crops are from another face detector or program than detect's. "
            "The bounds hold only for crops that are made alike."
        )
    for note in listed.notes:
        say(note)
    if (named := split_named(Path(os.path.abspath(data)).name)) in ("train", "test"):
        say(
            f"{data} is a {named} split. The bounds hold only on data that the model was not "
            "trained on, and a test on the data of its calibration proves nothing."
        )
    return listing.distinct(listed.cases)


def _require_enough(
    counts: tuple[int, int], rates: dict[int, float], confidence: float, unit: str, source: str
) -> None:
    faults = [
        f"{('--fpr', '--miss')[label]} {rate:g} at {100 * confidence:g}% confidence needs "
        f"{needed(rate, confidence):,} {CLASSES[label]} {unit}, and {source} {counts[label]:,}."
        for label, rate in rates.items()
        if counts[label] < needed(rate, confidence)
    ]
    alone = ", or pass --reals-only" * (counts[REAL] >= needed(rates[REAL], confidence))
    require(not faults, f"{' '.join(faults)} Add {unit}, or allow a higher rate{alone}.")
