"""The options that ``train`` and ``test`` share. They are MMPretrain's, with ``--data-root``."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mmsid.errors import blame, require

if TYPE_CHECKING:
    from mmengine.config import Config


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or a shipped one such as safe_folder")
    parser.add_argument("--data-root", metavar="DIR", help="the data's folder, or its CSV manifest")
    parser.add_argument("--work-dir", metavar="DIR", help="where to write (work_dirs/CONFIG)")
    parser.add_argument("--amp", action="store_true", help="run the network in half precision")
    add_cfg_options(parser)
    parser.add_argument(
        "--launcher",
        choices=("none", "pytorch", "slurm"),
        default="pytorch" if "TORCHELASTIC_RUN_ID" in os.environ else "none",
        help="what started the ranks (pytorch under torchrun, else none)",
    )


def add_cfg_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="change the config, as in train_cfg.max_epochs=2",
    )


def cfg_options(args: argparse.Namespace) -> dict[str, Any]:
    """The settings of ``--cfg-options``, by dotted name."""
    from mmengine.config import DictAction

    for option in args.cfg_options:
        require("=" in option, f"--cfg-options takes KEY=VALUE, not {option!r}.")
    parsed = argparse.Namespace()
    with blame("Cannot read --cfg-options"):
        DictAction([], "options")(None, parsed, args.cfg_options)
    return parsed.options


@contextmanager
def configured(args: argparse.Namespace) -> Iterator["Config"]:
    """Give the config that the arguments describe, and leave the process group after its run."""
    import torch.distributed as dist

    from mmsid.apis import load_config

    cfg = load_config(
        args.config, data_root=args.data_root, work_dir=args.work_dir, cfg_options=cfg_options(args)
    )
    cfg.launcher = args.launcher
    yield cfg
    if dist.is_initialized():
        rank = dist.get_rank()
        dist.destroy_process_group()
        if rank:
            _exit_at_once()


def _exit_at_once() -> None:
    """DDP keeps gloo's threads alive, and they can abort a rank while Python shuts down.

    Only the first rank has results to write, so the others need no orderly shutdown.
    """
    logging.shutdown()
    sys.stdout.flush()
    os._exit(0)
