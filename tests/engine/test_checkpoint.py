import argparse
import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmengine.runner import Runner

import mmsid
from mmsid import InputError, apis
from mmsid.engine.checkpoint import Checkpoint
from tests import plain, runs, trees


class Payload:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return Path.touch, (self.mark,)


def edited(finished, path, change):
    content = torch.load(finished / "epoch_1.pth")
    change(content)
    torch.save(content, path)
    return path


def test_a_checkpoint_is_plain_data_that_describes_itself(finished):
    meta = torch.load(finished / "epoch_2.pth", weights_only=True)["meta"]
    assert (meta["format"], meta["epoch"], meta["iter"], meta["seed"]) == (1, 2, 6, 0)
    assert json.loads(meta["config"])["model"]["backbone"] == {"type": "mmsid.SAFEResNet"}
    assert meta["preprocessing"]["feature"]["wavelet"] == "bior1.3"
    assert meta["preprocessing"]["pipeline"][1] == {"type": "mmsid.CenterCrop", "size": 64}
    assert meta["versions"]["mmsid"] == mmsid.__version__
    assert torch.__version__.startswith(meta["versions"]["torch"])


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickled_call_is_refused_and_not_run(tmp_path, zipped):
    mark = tmp_path / "ran"
    content = {"model": {"w": torch.zeros(1)}, "args": Payload(mark)}
    torch.save(content, tmp_path / "x.pth", _use_new_zipfile_serialization=zipped)
    with pytest.raises(InputError, match="could run code"):
        Checkpoint.read(tmp_path / "x.pth")
    assert not mark.exists()


def test_resuming_runs_no_stored_config(data, finished, tmp_path):
    mark = tmp_path / "ran"
    program = f"open({str(mark)!r}, 'w')"
    path = edited(finished, tmp_path / "x.pth", lambda c: c["meta"].update(config=program))
    runner = apis.train(runs.tiny(data, tmp_path / "run"), resume=path)
    assert runner.epoch == 2
    assert not mark.exists()


@given(share=st.floats(0, 0.999))
def test_a_file_cut_anywhere_is_refused(finished, share):
    whole = (finished / "best.pth").read_bytes()
    cut = finished.parent / "cut.pth"
    cut.write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(InputError, match="damaged"):
        Checkpoint.read(cut)


def test_one_altered_weight_is_found(finished, tmp_path):
    content = bytearray((finished / "best.pth").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "x.pth").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        Checkpoint.read(tmp_path / "x.pth")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c["state_dict"].pop("backbone.bn1.bias"), "it lacks backbone.bn1.bias"),
        (lambda c: c["state_dict"].update(extra=torch.ones(1)), "the model lacks extra"),
        (lambda c: c["state_dict"].update({"head.fc.bias": torch.ones(5)}), r"\(5,\) and not"),
        (lambda c: c["state_dict"]["head.fc.bias"].fill_(torch.nan), "not finite"),
        (lambda c: c["meta"]["preprocessing"]["feature"].update(band="LL"), "trained on the"),
        (lambda c: c["meta"].update(format=2), "Upgrade mmsid"),
        (lambda c: c.update(state_dict=[]), "no model weights"),
    ],
)
def test_weights_that_do_not_fit_stop_a_test(data, finished, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        apis.test(runs.tiny(data, tmp_path), edited(finished, tmp_path / "x.pth", change))
    assert not (tmp_path / "metrics.json").exists()


def test_a_full_disk_keeps_the_earlier_checkpoint(data, tmp_path, monkeypatch):
    runner = apis.train(runs.tiny(data, tmp_path, {"train_cfg.max_epochs": 1}))
    before = (tmp_path / "epoch_1.pth").read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        runner.save_checkpoint(tmp_path, "epoch_1.pth")
    assert (tmp_path / "epoch_1.pth").read_bytes() == before


def safe_layout(state):
    args = argparse.Namespace(lr=5e-3, best=np.float64(0.99))
    return {"model": state, "optimizer": {"state": {}}, "epoch": "best", "scaler": {}, "args": args}


def nested_layout(state):
    return {"model": {f"module.{name}": value for name, value in state.items()}}


@pytest.mark.parametrize(
    ("network", "pipeline", "layout", "config"),
    [
        (plain.safe, plain.SAFE_TEST, safe_layout, "safe_folder"),
        (plain.npr, plain.NPR_TEST, dict, "npr_folder"),
        (plain.npr, plain.NPR_TEST, nested_layout, "safe_folder"),
    ],
)
def test_the_authors_checkpoints_score_as_the_reference(
    tmp_path, network, pipeline, layout, config
):
    files = [
        trees.image(tmp_path / "data/real/odd.png", side=301),
        trees.image(tmp_path / "data/fake/small.png", side=101),
    ]
    reference = plain.seed_weights(network())
    torch.save(layout(reference.state_dict()), tmp_path / "theirs.pth")
    cfg = apis.load_config(config, data_root=tmp_path / "data", work_dir=tmp_path)
    apis.test(cfg, tmp_path / "theirs.pth")
    with torch.no_grad():
        out = reference(torch.stack([plain.load(file, pipeline) for file in files]))
    expected = out[:, 0] if out.shape[1] == 1 else out[:, 1] - out[:, 0]
    found = runs.logits(tmp_path / "predictions.csv")
    assert [found[str(file)] for file in files] == pytest.approx(expected.tolist(), abs=1e-4)


@pytest.mark.parametrize("hook", ["mmsid.CheckpointHook", "CheckpointHook"])
def test_the_stock_runner_trains_our_config_and_we_read_its_checkpoint(
    data, finished, tmp_path, hook
):
    options = {"train_cfg.max_epochs": 3, "default_hooks.checkpoint.type": hook}
    for split in runs.SPLITS:
        options |= {
            f"{split}_dataloader.{key}": False for key in ("persistent_workers", "pin_memory")
        }
    Runner.from_cfg(runs.tiny(data, tmp_path, options)).train()
    assert runs.same_weights(tmp_path / "epoch_3.pth", finished / "epoch_3.pth")
