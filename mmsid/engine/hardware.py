"""Fit a run to the machine: its precision, its cores and its ranks."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from mmsid.allocator import keep_all_freed_memory
from mmsid.errors import require

_SLURM = {"RANK": "SLURM_PROCID", "WORLD_SIZE": "SLURM_NTASKS", "LOCAL_RANK": "SLURM_LOCALID"}
_switching = threading.Lock()
_callers_flags: list[tuple[bool, bool]] = []


def has_bf16(device: str | None = None) -> bool:
    """Whether a device computes in bfloat16 natively; emulating it is slower than fp32."""
    if device != "cpu" and torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


@contextmanager
def without_tf32() -> Iterator[None]:
    """Hold cuDNN to true fp32 and to kernels that repeat, until the last thread leaves.

    TF32 keeps 10 bits of each weight, so a GPU's scores would differ from a CPU's.
    """
    if not torch.cuda.is_available():
        yield
        return
    cudnn = torch.backends.cudnn
    with _switching:
        _callers_flags.append((cudnn.allow_tf32, cudnn.deterministic))
        cudnn.allow_tf32, cudnn.deterministic = False, True
    try:
        yield
    finally:
        with _switching:
            cudnn.allow_tf32, cudnn.deterministic = _callers_flags.pop()


def reuse_freed_memory() -> None:
    """Keep freed memory, when tensors live in main memory."""
    if not torch.cuda.is_available():
        keep_all_freed_memory()


def check_launch(launcher: str) -> None:
    """Refuse a launch that cannot work, before any rank waits for the others."""
    started_by = {"pytorch": ("RANK", "torchrun"), "slurm": ("SLURM_PROCID", "srun")}
    require(launcher in started_by, f"The launcher must be none, pytorch or slurm, not {launcher}.")
    variable, program = started_by[launcher]
    require(variable in os.environ, f"--launcher {launcher} needs ranks that {program} started.")
    ranks, gpus = int(os.environ.get("LOCAL_WORLD_SIZE", 1)), torch.cuda.device_count()
    require(
        ranks <= gpus or not torch.cuda.is_available(),
        f"{ranks} ranks need {ranks} GPUs, and this machine shows {gpus}. "
        "To run them on the CPU, set CUDA_VISIBLE_DEVICES to an empty value.",
    )


def join_cpu_ranks(launcher: str, dist_cfg: dict[str, Any]) -> None:
    """Start a gloo process group. MMEngine's launchers assume a GPU."""
    if launcher == "slurm":
        os.environ.update({name: os.environ[slurm] for name, slurm in _SLURM.items()})
        os.environ["MASTER_PORT"] = str(dist_cfg.get("port", os.environ.get("MASTER_PORT", 29500)))
        if "MASTER_ADDR" not in os.environ:
            command = ["scontrol", "show", "hostname", os.environ["SLURM_NODELIST"]]
            os.environ["MASTER_ADDR"] = subprocess.check_output(command, text=True).split()[0]
    timeout = timedelta(seconds=dist_cfg["timeout"]) if "timeout" in dist_cfg else None
    dist.init_process_group("gloo", timeout=timeout)
