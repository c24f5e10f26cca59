"""The dist_ and slurm_ scripts, with real processes on gloo."""

import os
import socket

import pytest

from mmsid import apis, config_path
from mmsid.engine.checkpoint import Checkpoint
from tests import runs, trees

CONFIG = config_path("safe_folder")
EPOCHS = {"train_cfg.max_epochs": 4}

# Starts each task as Slurm would, on this machine.
SRUN = """#!/usr/bin/env bash
while [[ $1 == --* ]]; do [[ $1 != --ntasks=* ]] || tasks=${1#*=}; shift; done
for ((i = 0; i < tasks; i++)); do
    SLURM_PROCID=$i SLURM_LOCALID=$i SLURM_NTASKS=$tasks SLURM_NODELIST=here "$@" &
    pids+=($!)
done
for pid in "${pids[@]}"; do wait "$pid" || exit; done
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = trees.plain(tmp_path_factory.mktemp("data"), count=3)
    for split in runs.SPLITS:
        (root / split / "fake/empty.png").touch()  # Seven files do not divide between two ranks.
    return root


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    runs.tool("dist_train.sh", CONFIG, 2, *runs.tiny_arguments(data, work, EPOCHS))
    return work


@pytest.fixture(scope="module")
def on_one_rank(data, trained, tmp_path_factory):
    work = tmp_path_factory.mktemp("one")
    apis.test(runs.tiny(data, work), trained / "best.pth")
    return work / "predictions.csv"


def assert_same_predictions(found, expected):
    assert [row["path"] for row in runs.rows(found)] == [row["path"] for row in runs.rows(expected)]
    assert runs.logits(found) == pytest.approx(runs.logits(expected), abs=1e-4)


def test_two_ranks_share_each_epoch(trained):
    assert Checkpoint.read(trained / "epoch_4.pth").meta["iter"] == 4 * 2


def test_two_nodes_score_each_image_once(data, trained, on_one_rank, tmp_path):
    arguments = (CONFIG, trained / "best.pth", 1, *runs.tiny_arguments(data, tmp_path))
    env = {"NNODES": "2", "PORT": free_port()}
    other = runs.start_tool("dist_test.sh", *arguments, env=env | {"NODE_RANK": "1"})
    out, _ = runs.tool("dist_test.sh", *arguments, env=env)
    assert other.communicate(timeout=120)[0] == ""
    assert out.count("AUC") == 1
    assert_same_predictions(tmp_path / "predictions.csv", on_one_rank)


def test_slurm_with_a_rank_that_gets_no_image(data, trained, on_one_rank, tmp_path):
    for name, script in {"srun": SRUN, "scontrol": "#!/bin/sh\necho 127.0.0.1\n"}.items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "MASTER_PORT": free_port(), "GPUS": "2"}
    options = {"test_dataloader.dataset.indices": 1}
    arguments = (CONFIG, trained / "best.pth", *runs.tiny_arguments(data, tmp_path, options))
    runs.tool("slurm_test.sh", "partition", "job", *arguments, env=env)
    [(path, logit)] = runs.logits(tmp_path / "predictions.csv").items()
    assert logit == pytest.approx(runs.logits(on_one_rank)[path], abs=1e-4)


def test_ranks_that_fail_alike_give_one_message(tmp_path):
    arguments = runs.tiny_arguments(tmp_path / "nowhere", tmp_path)
    _, err = runs.tool("dist_train.sh", CONFIG, 2, *arguments, status=2)
    assert err.count("nowhere") == 1
