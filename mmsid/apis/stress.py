"""Measure a model under each perturbation and strength."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mmsid import __version__
from mmsid.datasets.cases import at_most, class_counts, image_cases, video_cases
from mmsid.datasets.videos.layouts import Request
from mmsid.errors import require
from mmsid.evaluation.run import VIDEO, Run
from mmsid.evaluation.stress import measure_sweeps
from mmsid.evaluation.summary import summarize
from mmsid.evaluation.sweeps import select
from mmsid.io.atomic import write_atomically
from mmsid.io.labels import CLASSES
from mmsid.io.writable import require_writable
from mmsid.scoring.labelled import LabelledScorer, Progress
from mmsid.visualization.report import render_report

FORMAT = 1
_MARK = b"<!-- mmsid stress -->\n"


def stress(
    model: str | Path,
    data: str | os.PathLike[str],
    *,
    out: str | Path | None = None,
    sweeps: Sequence[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    frames: int = 50,
    adapt: bool = True,
    compression: str = "c23",
    device: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> dict[str, Any]:
    """Return the content of ``stress.json``.

    Args:
        model: A zoo name, one of our checkpoints, or one of the authors'.
        data: A folder or manifest of images, or of face crops. Of its splits, test is used.
        out: The folder for ``stress.json`` and the report.
        sweeps: The names of the sweeps to run. By default all.
        limit: The most images or videos to use.
        seed: Of the noise and the masks.
        frames: For a face model, the most frames to take of each face.
        adapt: For a face model, whether to adapt to each version of each video.
        compression: Of FaceForensics++ and DFD.
        device: As in ``SIDInferencer``, as are ``workers`` and ``say``.
        progress: Is called with the images or videos done, and their total.
    """
    chosen, data = select([sweeps] if isinstance(sweeps, str) else sweeps), os.fspath(data)
    require(limit is None or limit >= 2, f"--limit must be 2 or more, not {limit}.")
    require(seed >= 0, f"--seed must be 0 or more, not {seed}.")
    require(frames >= 1, f"--frames must be 1 or more, not {frames}.")
    folder = None if out is None else Path(out).expanduser()
    if folder:
        require_writable(folder)
    scorer = LabelledScorer(model, device, adapt, workers, say)
    videos = scorer.unit == "videos"
    if videos:
        listed = video_cases(data, Request("test", compression), frames)
    else:
        listed = image_cases(data, "test")
    cases = listed.cases if limit is None else at_most(listed.cases, limit)
    notes = [note for note in (*listed.notes, scorer.crop_fault(listed)) if note]
    if len(cases) < len(listed.cases):
        notes.append(f"This is a sample of {len(cases):,} of {len(listed.cases):,} {scorer.unit}.")
    _require_both(class_counts(cases), f"{scorer.unit} in {data}")
    for note in notes:
        say(note)

    rows, logits, padded = scorer.sweep(cases, chosen, seed, progress)
    summary = summarize(rows)
    counts = [summary["all"][VIDEO * videos + name] for name in CLASSES]
    _require_both(counts, f"{scorer.unit} in {data} that can be read")
    adaptation = {"adaptation": scorer.adaptation} if videos else {}
    result = {
        "format": FORMAT,
        "model": scorer.file.name,
        "data": data,
        "unit": scorer.unit,
        **(adaptation | {"frames": frames} if videos else {}),
        "seed": seed,
        **dict(zip(CLASSES, counts, strict=True)),
        **measure_sweeps(Run.of(rows), chosen, logits, padded),
        "broken": summary["broken"],
        "notes": notes,
    }
    if folder:
        write_atomically(folder / "stress.json", json.dumps(result, indent=2).encode())
        facts = {"model": scorer.file.name, **adaptation, "data": data}
        facts["versions"] = f"mmsid {__version__}"
        page = render_report(summary, "mmsid stress", notes, facts, stress=result)
        write_atomically(report_in(folder), page.encode() + _MARK)
    return result


def report_in(folder: Path) -> Path:
    """``report.html``, unless another command's report has that name: then ``stress.html``."""
    usual = folder / "report.html"
    is_free = not usual.exists() or (usual.is_file() and usual.read_bytes().endswith(_MARK))
    return usual if is_free else folder / "stress.html"


def _require_both(counts: Sequence[int], what: str) -> None:
    for name, count in zip(CLASSES, counts, strict=True):
        require(count, f"There are no {name} {what}, and a stress test needs both classes.")
