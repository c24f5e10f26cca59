"""Sturdy's whole recipe: aligned fakes, a model for each fold, the model, and its thresholds."""

import copy
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config

from mmsid.apis.configs import load_config
from mmsid.apis.pair_store import AUTOENCODER, PairStore
from mmsid.apis.runs import train
from mmsid.apis.synthesize import synthesize
from mmsid.datasets.parts import plan_parts
from mmsid.engine.hardware import has_bf16
from mmsid.engine.resuming import numbered_checkpoints
from mmsid.errors import require, some
from mmsid.evaluation.calibration import fit, needed
from mmsid.evaluation.metrics import measure
from mmsid.evaluation.sweeps import at
from mmsid.io.atomic import write_atomically
from mmsid.io.labels import FAKE, REAL
from mmsid.io.predictions import Prediction
from mmsid.io.writable import require_writable
from mmsid.scoring.calibrated import Original, record
from mmsid.scoring.labelled import LabelledScorer, Progress

FPR, MISS = 0.02, 0.10
_CONFIDENCE = 0.5  # A rate is as likely over its aim as under it: an estimate, not a bound.
_JPEG = at("jpeg", 75)
WEIGHTS = "sturdy.safetensors"


def retrain(
    data: str | os.PathLike[str],
    work_dir: str | os.PathLike[str] = "work_dirs/sturdy",
    *,
    config: str | Path = "sturdy_folder",
    cfg_options: Mapping[str, Any] | None = None,
    folds: int = 3,
    sources: str | None = None,
    autoencoders: Sequence[str] = (AUTOENCODER,),
    size: int = 160,
    progress: Progress = lambda done, total: None,
    say: Callable[[str], None] = lambda message: None,
) -> dict[str, Any]:
    """Write ``sturdy.safetensors``, and return its calibration. A second call goes on from a kill.

    Args:
        data: A folder or manifest with train and val splits. A test split is never read.
        work_dir: Where the pairs, the runs and the model go.
        config: The recipe, as a file or a name. ``cfg_options`` changes it.
        folds: How many models to train for out-of-fold scores. With 0, val alone sets thresholds.
        sources: The manifest's column whose values no two folds share. By default ``source``, or
            each image's folder.
        autoencoders: As in ``synthesize``, as are ``size``, ``progress`` and ``say``.
    """
    require(folds == 0 or folds > 1, f"--folds must be 0, or 2 or more, not {folds}.")
    data, work = Path(data).expanduser(), Path(work_dir).expanduser().absolute()
    require_writable(work)
    cfg = load_config(config, cfg_options=cfg_options)
    require(
        (cfg.get("train_dataloader") or {}).get("dataset", {}).get("type") == "mmsid.PairedDataset"
        and "max_epochs" in (cfg.get("train_cfg") or {}),
        f"{config} does not train by epochs on mmsid.PairedDataset. Use `mmsid train` for it.",
    )
    least = {REAL: needed(FPR, _CONFIDENCE), FAKE: needed(MISS, _CONFIDENCE)}
    parts = plan_parts(data, folds, sources, least, say)
    recipe = {"config": cfg.to_dict(), "autoencoders": list(autoencoders), "size": size}
    reals = [Path(row.path) for row in parts[-1].seen if row.label == REAL]
    root = Path(os.path.commonpath([path.parent for path in reals]))
    plan = {f"{part.name}.csv": part.manifest() for part in parts}
    plan["recipe.json"] = json.dumps(recipe, default=str)
    _require_same_plan(work, plan)

    _make_pairs(reals, root, work / "pairs", autoencoders, size, progress, say)
    for name, text in plan.items():
        write_atomically(work / name, os.fsencode(text))
    held_out = {}
    for part in parts:
        say(f"Training {part.name} on {len(part.seen):,} images and their aligned fakes.")
        checkpoint = _train(cfg, work, part.name, root)
        held_out[part.name] = _score(checkpoint, part.unseen, progress, say)
    calibration = _calibration(held_out)
    Original(checkpoint).save_small(calibration, work / WEIGHTS)
    return calibration


def _require_same_plan(work: Path, plan: Mapping[str, str]) -> None:
    if not any(work.glob("*/epoch_*.pth")):  # Nothing is trained yet, so anything may change.
        return
    for name, text in plan.items():
        require(
            not (work / name).exists() or (work / name).read_bytes() == os.fsencode(text),
            f"{work} holds a run on other data or with other settings. Choose another --work-dir; "
            f"copy {work / 'pairs'} into it to save making the fakes again.",
        )


def _make_pairs(
    reals: Sequence[Path],
    root: Path,
    out: Path,
    autoencoders: Sequence[str],
    size: int,
    progress: Progress,
    say: Callable[[str], None],
) -> None:
    """Training takes whatever lies in ``out``, so nothing there may be left from other settings."""
    others = list(map(str, PairStore(out, autoencoders).others))
    require(not others, f"Delete {some(others)}, or name its autoencoder with --autoencoder.")
    stale = synthesize(
        root,
        out,
        only=[path.relative_to(root) for path in reals],
        autoencoders=autoencoders,
        size=size,
        precision="bf16" if has_bf16() else "fp32",
        progress=progress,
        say=say,
    ).stale
    require(not stale, f"These pairs are of other images or settings. Delete {some(stale, 3)}.")


def _train(recipe: Config, work: Path, name: str, reals: Path) -> Path:
    """The last epoch is the model, so val plays no part in training and can set thresholds."""
    cfg = copy.deepcopy(recipe)
    cfg.work_dir = str(work / name)
    last = work / name / f"epoch_{cfg.train_cfg.max_epochs}.pth"
    if not last.exists():
        cfg.train_dataloader.dataset.update(
            data_root="",
            ann_file=str(work / f"{name}.csv"),
            pairs=str(work / "pairs"),
            pairs_of=str(reals),
        )
        train(cfg, resume=bool(numbered_checkpoints(last.parent)), amp=has_bf16(), validate=False)
    return last


def _score(
    checkpoint: Path, rows: Sequence[Prediction], progress: Progress, say: Callable[[str], None]
) -> tuple[np.ndarray, np.ndarray]:
    """The labels of the files that can be read, and their logits as they are and as JPEG."""
    cases = [[row] for row in rows]
    scored, logits, _ = LabelledScorer(checkpoint).sweep(cases, [_JPEG], progress=progress)
    if broken := [f"{row.path} ({row.error})" for row in scored if row.error]:
        say(f"Broken images left out of the thresholds: {some(broken, 3)}.")
    whole = np.array([not row.error for row in scored])
    return np.array([row.label for row in scored])[whole], logits[whole].astype(float)


def _calibration(held_out: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> dict[str, Any]:
    labels, logits = map(np.concatenate, zip(*held_out.values(), strict=True))
    reals, fakes = (logits[labels == label].ravel() for label in (REAL, FAKE))
    found = fit(reals, fakes, FPR, MISS, _CONFIDENCE)
    auc = {
        name: [measure(own_labels, column)["auc"] for column in own.T]
        for name, (own_labels, own) in held_out.items()
    }
    return record(found, reals, fakes, FPR, MISS, _CONFIDENCE) | {"auc": auc}
