"""Save a checkpoint every few epochs, and keep the best one."""

from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process, master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmsid.engine.checkpoint import Checkpoint
from mmsid.engine.resuming import BEST, numbered_checkpoints
from mmsid.errors import InputError, require
from mmsid.registry import HOOKS


@HOOKS.register_module()
class CheckpointHook(Hook):
    """Write ``epoch_N.pth`` and ``best.pth``.

    MMEngine's hook removes an old file before it writes the new one, and remembers the best
    score as of the last epoch file. A kill at the wrong moment defeats both. Here the files
    in the work folder are the only state.

    Args:
        interval: Epochs between checkpoints. The last epoch is always saved.
        max_keep_ckpts: How many epoch files to keep, or -1 for all.
        save_best: The validation metric that picks ``best.pth``, or None. The later epoch wins
            a tie, since AUC often reaches 100 long before training ends.
        rule: ``'greater'`` or ``'less'``, whichever is better.
        save_optimizer: Whether epoch files hold what resuming needs.
    """

    priority = "VERY_LOW"

    def __init__(
        self,
        interval: int = 1,
        max_keep_ckpts: int = -1,
        save_best: str | None = "all/auc",
        rule: str = "greater",
        save_optimizer: bool = True,
    ) -> None:
        require(
            rule in ("greater", "less"), f"CheckpointHook: rule {rule!r} is not greater or less."
        )
        self.interval, self.max_keep_ckpts = interval, max_keep_ckpts
        self.save_best, self.save_optimizer = save_best, save_optimizer
        self._sign = 1 if rule == "greater" else -1
        self._best: float | None = None
        self._training = False

    def before_train(self, runner: Runner) -> None:
        self._training = True
        if is_main_process():
            self._best = self._stored_best(runner)
        loop = runner.train_loop
        due = runner.epoch % loop.val_interval == 0 or runner.epoch == runner.max_epochs
        if due and runner.epoch >= max(loop.val_begin, 1) and runner.val_loop is not None:
            runner.val_loop.run()  # The run that we resume may have died while it validated.

    def after_train(self, runner: Runner) -> None:
        self._training = False

    @master_only
    def after_train_epoch(self, runner: Runner) -> None:
        if not (self.every_n_epochs(runner, self.interval) or self.is_last_train_epoch(runner)):
            return
        epoch = runner.epoch + 1
        name = f"epoch_{epoch}.pth"
        runner.save_checkpoint(runner.work_dir, name, save_optimizer=self.save_optimizer)
        runner.logger.info(f"Saved {Path(runner.work_dir, name)}.")
        if self.max_keep_ckpts > 0:
            so_far = [p for n, p in numbered_checkpoints(runner.work_dir).items() if n <= epoch]
            for path in so_far[: -self.max_keep_ckpts]:
                path.unlink()

    @master_only
    def after_val_epoch(self, runner: Runner, metrics: dict[str, Any]) -> None:
        if not (self.save_best and self._training):
            return
        require(
            self.save_best in metrics,
            f"Validation gave no {self.save_best} to choose the best checkpoint by. Both classes "
            f"need a readable image, or set save_best to one of: {', '.join(metrics)}.",
        )
        score = float(metrics[self.save_best])
        if self._best is None or self._sign * score >= self._sign * self._best:
            meta = {"epoch": runner.epoch, "best": {self.save_best: score}}
            runner.save_checkpoint(runner.work_dir, BEST, save_optimizer=False, meta=meta)
            runner.logger.info(
                f"Saved {BEST}: {self.save_best} {score:.2f} at epoch {runner.epoch}."
            )
            self._best = score

    def _stored_best(self, runner: Runner) -> float | None:
        path = Path(runner.work_dir, BEST)
        try:
            return (
                Checkpoint.read(path).meta.get("best", {}).get(self.save_best)
                if path.exists()
                else None
            )
        except InputError as error:
            runner.logger.warning(f"{error} The next validation replaces it.")
            return None
