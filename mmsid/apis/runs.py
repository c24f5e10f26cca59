"""Train or test what a config describes."""

import copy
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmengine.registry import RUNNERS
from mmengine.runner import Runner

from mmsid.apis.configs import load_config
from mmsid.engine.checkpoint import Checkpoint
from mmsid.engine.hardware import has_bf16
from mmsid.errors import blame, require
from mmsid.io.predictions import COLUMNS, csv_line
from mmsid.io.writable import check_out, require_ours

_NO_BF16 = "This processor has no bfloat16, so --amp has no effect."


def train(
    cfg: Config, *, resume: bool | str | Path = False, amp: bool = False, validate: bool = True
) -> Runner:
    """Train, and return the runner.

    Args:
        cfg: From :func:`load_config`.
        resume: True for the work folder's last whole checkpoint, or a checkpoint.
        amp: Whether to run the network in half precision.
        validate: Whether to validate, which choosing ``best.pth`` needs.
    """
    cfg = copy.deepcopy(cfg)
    require(cfg.get("train_dataloader"), "The config has no train_dataloader.")
    if resume:
        cfg.resume, cfg.load_from = True, None if resume is True else str(resume)
    if not validate:
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    if amp and _has_half_precision():
        cfg.optim_wrapper.type = "mmsid.BF16OptimWrapper" if has_bf16() else "AmpOptimWrapper"
    runner = _build_runner(cfg)
    if amp and not _has_half_precision():
        runner.logger.warning(_NO_BF16)
    runner.train()
    return runner


def test(
    cfg: Config, checkpoint: str | Path, *, out: str | Path | None = None, amp: bool = False
) -> dict[str, Any]:
    """Test a checkpoint, print the table, write the report and return the headline metrics.

    Args:
        cfg: From :func:`load_config`.
        checkpoint: One of ours, or one of SAFE's or NPR's authors.
        out: One more place for the predictions, ending in ``.csv``. It may replace only
            an earlier test's.
        amp: Whether to run the network in half precision.
    """
    cfg = copy.deepcopy(cfg)
    require(cfg.get("test_dataloader"), "The config has no test_dataloader.")
    if out is not None:
        data = cfg.test_dataloader.dataset
        check_out(Path(out), [".csv"], [data.get(key) or "" for key in ("data_root", "ann_file")])
        require_ours(Path(out), csv_line(COLUMNS))
        report = {"type": "mmsid.ReportHook", "out": str(out)}
        cfg.merge_from_dict({"default_hooks.report": report})
    weights = Checkpoint.read(checkpoint)
    becomes_npr = weights.is_authors_npr and _is_safe(cfg.model)
    if becomes_npr:
        cfg.model = load_config("npr_folder").model
        cfg.test_evaluator.pop("reported", None)
    if amp and _has_half_precision():
        cfg.test_cfg.fp16 = True
    cfg.resume, cfg.load_from = False, str(checkpoint)
    runner = _build_runner(cfg)
    if becomes_npr:
        runner.logger.info(f"{checkpoint} holds NPR's weights: testing NPR in place of SAFE.")
    if amp and not _has_half_precision():
        runner.logger.warning(_NO_BF16)
    return runner.test()


def _is_safe(model: dict[str, Any]) -> bool:
    is_backbone = model.get("backbone", {}).get("type") == "mmsid.SAFEResNet"
    return is_backbone and model.get("head", {}).get("num_logits", 2) == 2


def _has_half_precision() -> bool:
    return torch.cuda.is_available() or has_bf16()


def _build_runner(cfg: Config) -> Runner:
    cfg.setdefault("runner_type", "mmsid.SIDRunner")
    with blame("Cannot start the run"):
        return RUNNERS.build(cfg)
