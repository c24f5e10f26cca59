"""Find where a run stopped, and put its optimiser and schedule back there."""

import re
import warnings
from pathlib import Path
from typing import Any

from mmengine.logging import MMLogger
from mmengine.runner import EpochBasedTrainLoop, Runner

from mmsid.engine.checkpoint import Checkpoint
from mmsid.errors import InputError, require

BEST = "best.pth"
_NUMBERED = re.compile(r"(?:epoch|iter)_(\d+)\.pth")


def numbered_checkpoints(folder: str | Path) -> dict[int, Path]:
    """A work folder's ``epoch_N.pth`` files by N, oldest first."""
    matches = ((_NUMBERED.fullmatch(path.name), path) for path in Path(folder).glob("*.pth"))
    return dict(sorted((int(match[1]), path) for match, path in matches if match))


def newest_whole_checkpoint(folder: str | Path) -> Checkpoint | None:
    """Pass over damaged checkpoints, but never start afresh on top of them."""
    paths = numbered_checkpoints(folder).values()
    for path in reversed(paths):
        try:
            return Checkpoint.read(path)
        except InputError as error:
            MMLogger.get_current_instance().warning(str(error))
    require(not paths, f"No checkpoint in {folder} can be read, so training cannot resume.")
    return None


def training_state(runner: Runner) -> dict[str, Any]:
    """What :func:`restore_training_state` needs, as plain data."""
    adaptive = [scheduler.state_dict() for scheduler in _adaptive_schedulers(runner)]
    return {"optimizer": runner.optim_wrapper.state_dict(), "adaptive_schedulers": adaptive}


def restore_training_state(runner: Runner, checkpoint: Checkpoint) -> None:
    """Restore the counters and the optimiser's moments.

    The config's schedule is replayed up to that point and not read from the file, so a run
    may resume with more epochs, or on another number of ranks.
    """
    require(
        checkpoint.meta and "optimizer" in checkpoint.content,
        f"{checkpoint.path} holds no mmsid training state to resume. To start a new run from "
        f"its weights, pass --cfg-options load_from={checkpoint.path}.",
    )
    loop, saved = runner.train_loop, dict(checkpoint.content["optimizer"])
    loop._epoch, loop._iter = checkpoint.meta["epoch"], checkpoint.meta["iter"]
    if isinstance(loop, EpochBasedTrainLoop):
        loop._iter = loop.epoch * len(loop.dataloader)
    adaptive = _adaptive_schedulers(runner)
    with warnings.catch_warnings(action="ignore"):  # Of steps with no optimiser step between.
        for scheduler in runner.param_schedulers or ():
            if scheduler not in adaptive:
                for _ in range(loop.epoch if scheduler.by_epoch else loop.iter):
                    scheduler.step()
    # A schedule that follows validation cannot be replayed, so its rates come from the file.
    for scheduler, state in zip(adaptive, checkpoint.content["adaptive_schedulers"], strict=False):
        scheduler.load_state_dict({**state, "end": scheduler.end})
    if not adaptive:
        saved.update({k: v for k, v in runner.optim_wrapper.state_dict().items() if "param" in k})
    runner.optim_wrapper.load_state_dict(saved)


def _adaptive_schedulers(runner: Runner) -> list[Any]:
    return [s for s in runner.param_schedulers or () if getattr(s, "need_val_args", False)]
