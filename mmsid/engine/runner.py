"""MMEngine's runner, with safe checkpoints, ranks on a CPU, and clear errors."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import is_distributed, master_only
from mmengine.logging import MMLogger
from mmengine.model import MMDistributedDataParallel, is_model_wrapper
from mmengine.runner import BaseLoop, Runner
from torch import nn
from torch.utils.data import DataLoader

from mmsid.compat import skip_broken_multimodal
from mmsid.cores import cores_per_rank
from mmsid.engine import face_crops, hardware, plain_data, resuming
from mmsid.engine.checkpoint import Checkpoint, describe
from mmsid.engine.console import stop_when_unwritable, tidy_console
from mmsid.engine.decoded_cache import decoded_cache
from mmsid.engine.workers import naming_lost_workers, start_worker
from mmsid.errors import InputError, blame, require
from mmsid.io.locks import only_writer
from mmsid.registry import RUNNERS

_runs_by_second: Counter[str] = Counter()


@RUNNERS.register_module()
class SIDRunner(Runner):
    """A config selects it with ``runner_type = 'mmsid.SIDRunner'``."""

    _face_cut: dict[str, Any] | None = None  # Of the crops that the weights were trained on.

    def train(self) -> nn.Module:
        lock = only_writer(Path(self.work_dir)) if self.rank == 0 else nullcontext()
        with lock, self._stopping_workers():
            self._protect_earlier_run()
            one_pass = (self.cfg.get("train_cfg") or {}).get("max_epochs") == 1
            with decoded_cache(self.cfg.get("decoded_cache_gb", 0 if one_pass else None)):
                return super().train()

    def test(self) -> dict[str, Any]:
        self.load_or_resume()  # Weights that do not fit are found before a long listing.
        with self._stopping_workers():
            face_crops.check_cuts(self._face_cut, self.test_dataloader.dataset, self.logger)
            return super().test()

    def _init_model_weights(self) -> None:
        """Backbones fetch pretrained weights here, and a checkpoint would only replace them."""
        resumes = self._resume and resuming.numbered_checkpoints(self.work_dir)
        if not (self._has_loaded or self._load_from or resumes):
            super()._init_model_weights()

    # The machine

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        skip_broken_multimodal()
        hardware.reuse_freed_memory()
        if self.distributed and not is_distributed():
            hardware.check_launch(self.launcher)
            if not torch.cuda.is_available():
                hardware.join_cpu_ranks(self.launcher, env_cfg.get("dist_cfg", {}))
        # The same seed gives the same run on a GPU too, unless the config asks to autotune.
        torch.backends.cudnn.deterministic = not env_cfg.get("cudnn_benchmark")
        super().setup_env(env_cfg)
        # Two runs of one second would share a logger and a message hub, which go by this name.
        _runs_by_second[self.timestamp] += 1
        if (number := _runs_by_second[self.timestamp]) > 1:
            self._timestamp = f"{self.timestamp}_{number}"

    def wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        if not self.distributed or torch.cuda.is_available() or is_model_wrapper(model):
            return super().wrap_model(model_wrapper_cfg, model)
        unused = self.cfg.get("find_unused_parameters", False)
        options = {"broadcast_buffers": False, "find_unused_parameters": unused}
        options.update((k, v) for k, v in (model_wrapper_cfg or {}).items() if k != "type")
        return MMDistributedDataParallel(module=model, device_ids=None, **options)

    @staticmethod
    def build_dataloader(dataloader: Any, *args: Any, **kwargs: Any) -> DataLoader:
        if isinstance(dataloader, dict):
            workers = min(dataloader.get("num_workers", 0), cores_per_rank())
            dataloader = {**dataloader, "num_workers": workers}
            dataloader["persistent_workers"] = workers > 0 and dataloader.get(
                "persistent_workers", False
            )
            dataloader["pin_memory"] = torch.cuda.is_available() and dataloader.get(
                "pin_memory", False
            )
        loader = Runner.build_dataloader(dataloader, *args, **kwargs)
        loader.worker_init_fn = partial(start_worker, loader.worker_init_fn)
        return loader

    @contextmanager
    def _stopping_workers(self) -> Iterator[None]:
        """Left to the garbage collector, each persistent worker stalls it for five seconds."""
        try:
            with naming_lost_workers():
                yield
        finally:
            for loop in (self._train_loop, self._val_loop, self._test_loop):
                if getattr(getattr(loop, "dataloader", None), "_iterator", None) is not None:
                    loop.dataloader._iterator._shutdown_workers()
                    loop.dataloader._iterator = None

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(*args, **kwargs)
        tidy_console(logger)
        stop_when_unwritable(logger)
        return logger

    # A mistake in the config names its section.

    build_model = blame("Check model in the config")(Runner.build_model)
    register_hooks = blame("Check the config's hooks")(Runner.register_hooks)
    build_optim_wrapper = blame("Check optim_wrapper in the config")(Runner.build_optim_wrapper)
    build_param_scheduler = blame("Check param_scheduler and train_cfg.max_epochs in the config")(
        Runner.build_param_scheduler
    )
    build_train_loop = blame("Check the config's train_ settings")(Runner.build_train_loop)
    build_test_loop = blame("Check the config's test_ settings")(Runner.build_test_loop)

    def build_val_loop(self, loop: Any) -> Any:
        try:
            with blame("Check the config's val_ settings"):
                return super().build_val_loop(loop)
        except InputError as error:
            raise InputError(f"{error} To train with no validation, pass --no-validate.") from error

    # Checkpoints

    @property
    def _bare_model(self) -> nn.Module:
        return self.model.module if is_model_wrapper(self.model) else self.model

    @master_only
    def save_checkpoint(
        self,
        out_dir: str,
        filename: str,
        file_client_args: Any = None,
        save_optimizer: bool = True,
        save_param_scheduler: bool = True,
        meta: dict[str, Any] | None = None,
        by_epoch: bool = True,
        backend_args: Any = None,
    ) -> None:
        """Write plain data to a local file, atomically. The arguments are MMEngine's."""
        done = {"epoch": self.epoch + by_epoch, "iter": self.iter + (not by_epoch)}
        model = self._bare_model
        if isinstance(self._train_loop, BaseLoop):
            self._face_cut = face_crops.cut_of(self.train_dataloader.dataset)
        about = describe(model, self.cfg, self._face_cut)
        content = {
            "meta": {**about, "seed": int(self.seed), **done, **(meta or {})},
            "state_dict": {name: value.cpu() for name, value in model.state_dict().items()},
            **(resuming.training_state(self) if save_optimizer else {}),
        }
        self.call_hook("before_save_checkpoint", checkpoint=content)
        plain_data.save(content, Path(out_dir, filename))

    def load_or_resume(self) -> None:
        if self._has_loaded or not self._resume or self._load_from:
            super().load_or_resume()
        elif checkpoint := resuming.newest_whole_checkpoint(self.work_dir):
            self.resume(checkpoint)
        else:
            self.logger.info(f"{self.work_dir} has no checkpoint to resume: starting afresh.")

    def load_checkpoint(self, filename: str | Checkpoint, **_: Any) -> Checkpoint:
        """Load a local file's weights strictly, and run no code from it."""
        checkpoint = filename if isinstance(filename, Checkpoint) else Checkpoint.read(filename)
        hooked = {**checkpoint.content, "state_dict": checkpoint.weights}
        self.call_hook("after_load_checkpoint", checkpoint=hooked)
        replace(checkpoint, weights=hooked["state_dict"]).load_into(self._bare_model)
        self._has_loaded = True
        self._face_cut = checkpoint.meta.get("preprocessing", {}).get("faces")
        self.message_hub.update_info("model", checkpoint.name)
        self.logger.info(f"Loaded {checkpoint.path}.")
        return checkpoint

    def resume(self, filename: str | Checkpoint, **_: Any) -> None:
        """Go on from one of our checkpoints."""
        checkpoint = self.load_checkpoint(filename)
        with blame(f"The optimiser in {checkpoint.path} does not fit the config's"):
            resuming.restore_training_state(self, checkpoint)
        if self._randomness_cfg.get("seed") is None:
            self.set_randomness(**{**self._randomness_cfg, "seed": checkpoint.meta["seed"]})
            self.train_dataloader.sampler.seed = self.seed
        self.logger.info(f"Resumed after epoch {self.epoch} of {self.max_epochs}.")

    def _protect_earlier_run(self) -> None:
        folder = Path(self.work_dir).resolve()
        used = resuming.numbered_checkpoints(folder) or (folder / resuming.BEST).exists()
        from_here = not self._load_from or Path(self._load_from).parent.resolve() == folder
        require(
            not used or (self._resume and from_here),
            f"{self.work_dir} holds the checkpoints of an earlier run. "
            "Pass --resume to go on with it, or --work-dir with a new folder.",
        )

    def dump_config(self) -> None:
        """Do nothing: each run's own folder has its config, as ``vis_data/config.py``.

        MMEngine's copy in the work folder would replace an earlier run's, or the user's own.
        """
