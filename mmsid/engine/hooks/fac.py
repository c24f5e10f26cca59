"""Adapt to each test video before the loop scores it."""

from typing import Any

from mmengine.registry import DATASETS
from mmengine.runner import Runner
from torch import Tensor

from mmsid.engine.attention import find_layer, stored_attention
from mmsid.engine.checkpoint import stored_temperature
from mmsid.engine.fac import FAC
from mmsid.engine.hooks.attention import ReferenceAttentionHook
from mmsid.errors import InputError, require, some
from mmsid.registry import HOOKS

_TRY_PAPER = "To adapt from the checkpoint alone, give FACHook mode='paper'."


@HOOKS.register_module()
class FACHook(ReferenceAttentionHook):
    """Have each test batch, which is one whole video, scored by a copy of the model adapted to it.

    The runner's model never changes, and validation is not adapted. In training, this hook
    stores the reference map as :class:`ReferenceAttentionHook` does.

    Args:
        mode: ``'released'`` follows the authors' code, and reads the config's training data.
            ``'paper'`` is the paper's Algorithm 1, and needs only the checkpoint's map.
        lr: The rate of each video's fresh AdamW.
        last_layers: Whether to adapt only ``layer`` and what follows it, on cached features.
        channels_last: Whether the released mode takes faster kernels, which round otherwise.
        kwargs: ``layer``, ``steps`` (the paper's T), ``batch_size`` and ``chunk_size``, as in
            :class:`ReferenceAttentionHook`.
    """

    def __init__(
        self,
        mode: str = "released",
        lr: float = 1e-3,
        last_layers: bool = False,
        channels_last: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require(
            mode in ("released", "paper"), f"FACHook: mode must be released or paper, not {mode!r}."
        )
        require(lr >= 0, f"FACHook: lr must not be negative, but is {lr}.")
        self.mode, self.lr, self.last_layers = mode, lr, last_layers
        self._stored: dict[str, Tensor] = {}
        self.channels_last, self.temperature = channels_last, 1.0
        self._fac: FAC

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self.temperature = stored_temperature(checkpoint) or 1.0
        if self.mode == "paper":
            self._stored = stored_attention(checkpoint)

    def after_train(self, runner: Runner) -> None:
        # They were of the weights that training started from.
        self._stored, self.temperature = {}, 1.0

    def before_test(self, runner: Runner) -> None:
        model = self._model(runner)
        find_layer(model, self.layer)
        names = ("layer", "lr", "last_layers", "chunk_size", "temperature", "channels_last")
        options = {name: vars(self)[name] for name in names}
        if self.mode == "paper":
            self._fac = FAC.paper(model, self._stored_map(), self.steps, **options)
        else:
            self._draw_from_config(runner)
            self._fac = FAC.released(model, self._references, **options)
        name = f"FAC ({self.mode}{', last layers' if self.last_layers else ''})"
        runner.message_hub.update_info("adaptation", name)

    def before_test_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if not data_batch["data_samples"]:
            return
        _require_one_video(data_batch["data_samples"])
        model = self._model(runner)

        # It stands in for one call, so an error anywhere leaves the model as it was.
        def test_step(batch: dict[str, Any]) -> list[Any]:
            del model.test_step
            with self._fac.adapted(batch["inputs"]) as adapted:
                return adapted.test_step(batch)

        vars(model)["test_step"] = test_step

    def _stored_map(self) -> Tensor:
        held = f" It has one for {some(list(self._stored))}." if self._stored else ""
        require(
            self.layer in self._stored,
            f"FACHook's paper mode needs a checkpoint with the attention map of {self.layer}, "
            f"which training stores through ReferenceAttentionHook or FACHook.{held} "
            "With the training data on disk, use mode='released'.",
        )
        return self._stored[self.layer]

    def _draw_from_config(self, runner: Runner) -> None:
        loader = runner.cfg.get("train_dataloader")
        require(loader, f"FACHook's released mode needs a train_dataloader. {_TRY_PAPER}")
        try:
            self._draw(runner, DATASETS.build(loader["dataset"]))
        except (InputError, OSError) as error:
            raise InputError(
                f"FACHook's released mode needs the training frames. {error} {_TRY_PAPER}"
            ) from error


def _require_one_video(samples: list[Any]) -> None:
    videos = {sample.get("video") for sample in samples}
    require(
        all(video not in (None, "") for video in videos),
        "FACHook adapts on videos, and these test samples name none. Use FaceVideoDataset.",
    )
    names = some(sorted(map(str, videos)))
    require(
        len(videos) == 1,
        f"FACHook adapts on one video at a time, and a batch holds {names}. "
        "Set test_dataloader.batch_size=1.",
    )
