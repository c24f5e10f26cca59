"""Runs that take a second: the shipped configs, on 64-pixel crops."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import torch

from mmsid.apis import load_config
from mmsid.engine.checkpoint import Checkpoint

CHECKOUT = Path(__file__).resolve().parents[1]
SPLITS = ("train", "val", "test")
TINY = {
    **{f"{split}_dataloader.dataset.pipeline.1.size": 64 for split in SPLITS},
    **{f"{split}_dataloader.num_workers": 0 for split in SPLITS},
    **{f"{split}_dataloader.batch_size": 2 for split in SPLITS},
    "train_cfg.max_epochs": 2,
}


def tiny(data, work_dir, options=(), name="safe_folder"):
    return load_config(name, data_root=data, work_dir=work_dir, cfg_options=TINY | dict(options))


def tiny_arguments(data, work_dir, options=()):
    settings = [f"{key}={value}" for key, value in (TINY | dict(options)).items()]
    return ["--data-root", str(data), "--work-dir", str(work_dir), "--cfg-options", *settings]


def same_weights(first, second):
    a, b = Checkpoint.read(first).weights, Checkpoint.read(second).weights
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def logits(path):
    return {row["path"]: float(row["logit"]) for row in rows(path) if row["logit"]}


def start_tool(name, *arguments, env=(), **options):
    """Start a script of tools/ on the CPU, with this interpreter."""
    env = {**os.environ, "PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": "", **dict(env)}
    interpreter = [sys.executable] if name.endswith(".py") else []
    command = [*interpreter, CHECKOUT / "tools" / name, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=env, **pipes, **options)


def tool(name, *arguments, status=0, env=()):
    process = start_tool(name, *arguments, env=env)
    out, err = process.communicate(timeout=300)
    assert process.returncode == status, err
    assert "Traceback" not in err
    return out, err
