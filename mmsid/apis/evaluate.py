"""Measure a file of predictions, or compare two. This needs no torch and no model."""

import json
import os
from pathlib import Path
from typing import Any

from mmsid import __version__
from mmsid.apis.labelling import label_rows
from mmsid.errors import require
from mmsid.evaluation.comparison import compare
from mmsid.evaluation.summary import summarize
from mmsid.io.atomic import write_atomically
from mmsid.io.prediction_reader import PredictionFile, read_predictions
from mmsid.io.writable import check_out, require_ours
from mmsid.visualization.companions import find_companions
from mmsid.visualization.report import MARK, render_report

_APART = (
    "No subset has both classes, so only all files have an AUC. To score each subset of fakes "
    "against the reals, give the reals the subset *."
)


def evaluate(
    predictions: str | Path,
    other: str | Path | None = None,
    *,
    labels: str | Path | None = None,
    out: str | Path | None = None,
    thumbnails: bool = False,
) -> dict[str, Any]:
    """Return the content of ``metrics.json``, with ``notes`` on what was odd in the files.

    Args:
        predictions: A CSV or JSON Lines file.
        other: A second run on the same files. The result is then that of
            :func:`mmsid.evaluation.comparison.compare`.
        labels: A folder or manifest whose labels and subsets replace those of the files.
        out: Where to write the result, ending in ``.json``. The report goes beside it.
        thumbnails: Whether the report holds small copies of the worst mistakes. A stranger's
            file can name any picture on this machine, so by default none is read.
    """
    require(out is not None or not thumbnails, "--thumbnails is for the report. Give --out too.")
    paths = [str(path) for path in (predictions, other) if path is not None]
    if out is not None:
        inputs = [*paths, labels or ""]
        check_out(Path(out), [".json"], inputs)
        check_out(report_beside(out), [".html"], inputs)
        require_ours(report_beside(out), MARK)
    files = [_read(path, labels) for path in paths]
    if len(files) == 1:
        result = summarize(files[0].rows, by_score=files[0].by_score)
    else:
        result = compare(files[0].rows, files[1].rows, paths, [file.by_score for file in files])

    runs = result.get("runs", [result])
    notes: list[str] = []
    facts: dict[str, str] = {}
    for run, path, file in zip(runs, paths, files, strict=True):
        run |= {"predictions": path} | ({"model": file.model} if file.model else {})
        notes += [f"{path}: {note}" if len(runs) > 1 else note for note in file.notes]
        name = "predictions" if len(runs) == 1 else "AB"[len(facts)]
        facts[name] = f"{path}, by {file.model}" if file.model else path
    if runs[0]["mean"]["auc"] is None and runs[0]["all"]["auc"] is not None:
        notes.append(_APART)
    result["notes"] = notes
    if out is not None:
        facts |= {"labels": str(labels)} if labels else {}
        facts["versions"] = f"mmsid {__version__}"
        write_atomically(out, json.dumps(result, indent=2).encode())
        # Of two runs, one model's stress curves would not say whose they are.
        model = files[0].model if len(files) == 1 else ""
        stress, audit, left_out = find_companions(
            Path(out).parent, model, labels or _home(files[0])
        )
        report = render_report(
            result,
            "mmsid evaluate",
            notes + left_out,
            facts,
            stress=stress,
            audit=audit,
            thumbnails=thumbnails,
        )
        write_atomically(report_beside(out), report.encode())
    return result


def report_beside(out: str | Path) -> Path:
    """``report.html`` beside a ``metrics.json``, as after a test, and else ``NAME.html``."""
    out = Path(out)
    return out.with_name("report.html") if out.name == "metrics.json" else out.with_suffix(".html")


def _read(path: str, labels: str | Path | None) -> PredictionFile:
    file = read_predictions(path, labelled=labels is None)
    if labels is None:
        return file
    rows, unscored = label_rows(file.rows, labels)
    if unscored:
        file.notes.append(f"Files in {labels} that have no prediction: {unscored:,}.")
    return file._replace(rows=rows)


def _home(file: PredictionFile) -> str:
    """The deepest folder that holds every row's file, by their paths alone."""
    paths = [row.path for row in file.rows]
    try:
        return os.path.commonpath([os.path.dirname(path) for path in (min(paths), max(paths))])
    except ValueError:  # Some are absolute and some are not.
        return ""
