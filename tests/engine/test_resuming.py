import shutil

import pytest
import torch

from mmsid import InputError, apis
from mmsid.engine.checkpoint import Checkpoint
from tests import runs

THREE = {"train_cfg.max_epochs": 3}


def test_the_seed_decides_the_run_and_workers_do_not(data, finished, tmp_path):
    apis.train(runs.tiny(data, tmp_path / "a", THREE | {"train_dataloader.num_workers": 2}))
    apis.train(runs.tiny(data, tmp_path / "b", THREE | {"randomness.seed": 1}))
    assert runs.same_weights(tmp_path / "a/epoch_3.pth", finished / "epoch_3.pth")
    assert not runs.same_weights(tmp_path / "b/epoch_3.pth", finished / "epoch_3.pth")


@pytest.mark.parametrize("seed", [0, None])
def test_resuming_past_a_torn_file_ends_as_the_whole_run_does(data, finished, tmp_path, seed):
    shutil.copy(finished / "epoch_1.pth", tmp_path)
    (tmp_path / "epoch_2.pth").write_bytes((finished / "epoch_2.pth").read_bytes()[:9999])
    (tmp_path / f".epoch_2.pth.{16 * '1f'}.partial").touch()
    apis.train(runs.tiny(data, tmp_path, THREE | {"randomness.seed": seed}), resume=True)
    for name in ("epoch_2.pth", "epoch_3.pth", "best.pth"):
        assert runs.same_weights(tmp_path / name, finished / name)
    assert not list(tmp_path.glob(".*"))


def test_a_kill_during_the_last_validation_still_gives_a_best(data, finished, tmp_path):
    shutil.copy(finished / "epoch_3.pth", tmp_path)
    apis.train(runs.tiny(data, tmp_path, THREE), resume=True)
    assert runs.same_weights(tmp_path / "best.pth", finished / "epoch_3.pth")


def test_a_finished_run_goes_on_with_more_epochs_at_the_longer_schedule(data, finished, tmp_path):
    cfg = runs.tiny(data, tmp_path, {"train_cfg.max_epochs": 5})
    apis.train(cfg, resume=finished / "epoch_3.pth")
    rate = torch.load(tmp_path / "epoch_4.pth")["optimizer"]["param_groups"][0]["lr"]
    peak = 5e-3 * 2 / 128
    assert rate == pytest.approx(1e-6 + (peak - 1e-6) * (1 - 0.5**0.5) / 2)


@pytest.mark.parametrize(
    "scheduler",
    [
        {"type": "StepLR", "step_size": 1, "gamma": 0.5},
        {"type": "ReduceOnPlateauLR", "monitor": "all/ap", "patience": 0, "threshold": 0.99},
    ],
)
def test_stock_schedulers_resume_exactly(data, tmp_path, scheduler):
    def configured(folder):
        cfg = runs.tiny(data, tmp_path / folder, {"train_cfg.max_epochs": 4})
        cfg.param_scheduler = scheduler
        return cfg

    whole = apis.train(configured("whole"))
    assert whole.optim_wrapper.get_lr()["lr"][0] < 5e-3 * 2 / 128
    apis.train(configured("resumed"), resume=tmp_path / "whole/epoch_3.pth")
    assert runs.same_weights(tmp_path / "resumed/epoch_4.pth", tmp_path / "whole/epoch_4.pth")


def test_resuming_with_no_checkpoint_starts_afresh(data, finished, tmp_path):
    apis.train(runs.tiny(data, tmp_path, THREE), resume=True)
    assert runs.same_weights(tmp_path / "epoch_3.pth", finished / "epoch_3.pth")


@pytest.mark.parametrize(
    ("resume", "message"),
    [(False, "earlier run"), ("elsewhere/epoch_1.pth", "earlier run"), (True, "cannot resume")],
)
def test_an_earlier_run_is_never_overwritten(data, tmp_path, resume, message):
    (tmp_path / "epoch_1.pth").write_bytes(b"precious")
    with pytest.raises(InputError, match=message):
        apis.train(runs.tiny(data, tmp_path), resume=resume)
    assert (tmp_path / "epoch_1.pth").read_bytes() == b"precious"


def test_weights_alone_start_a_run_and_do_not_resume_one(data, finished, tmp_path):
    with pytest.raises(InputError, match="load_from"):
        apis.train(runs.tiny(data, tmp_path), resume=finished / "best.pth")
    options = {"load_from": str(finished / "best.pth"), "train_cfg.max_epochs": 1}
    apis.train(runs.tiny(data, tmp_path, options))
    start = Checkpoint.read(finished / "best.pth").weights["backbone.bn1.num_batches_tracked"]
    assert (
        Checkpoint.read(tmp_path / "best.pth").weights["backbone.bn1.num_batches_tracked"]
        == start + 3
    )
