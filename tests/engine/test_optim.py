import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmengine.optim import OptimWrapper
from torch import nn

from mmsid import apis
from mmsid.engine import BF16OptimWrapper, WarmupCosineLR, hardware
from mmsid.engine.checkpoint import Checkpoint
from tests import runs


def rates(optimizer, scheduler, steps):
    found = []
    for _ in range(steps):
        found.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()
    return found


def sgd():
    return torch.optim.SGD([nn.Parameter(torch.zeros(1))], lr=5e-3)


@given(epochs=st.integers(1, 6), length=st.integers(1, 9))
def test_the_schedule_is_a_ramp_from_zero_and_then_pytorchs_cosine(epochs, length):
    ours, theirs = OptimWrapper(sgd()), sgd()
    rest = (epochs - 1) * length
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(theirs, max(rest, 1), eta_min=1e-6)
    expected = [5e-3 * step / length for step in range(length)] + rates(theirs, cosine, rest)
    scheduler = WarmupCosineLR(ours, end=epochs, epoch_length=length, eta_min=1e-6)
    assert rates(ours, scheduler, epochs * length) == pytest.approx(expected)


def test_the_papers_optimiser_has_two_groups_and_decays_no_vector(data, tmp_path):
    runner = apis.train(runs.tiny(data, tmp_path, {"train_cfg.max_epochs": 1}), validate=False)
    groups = runner.optim_wrapper.optimizer.param_groups
    decay = {p: group["weight_decay"] for group in groups for p in group["params"]}
    assert len(groups) == 2
    assert decay == {p: 0.01 * (p.ndim > 1) for p in runner.model.parameters()}
    assert [group["initial_lr"] for group in groups] == pytest.approx([5e-3 * 2 / 128] * 2)


def test_bf16_runs_on_a_cpu(monkeypatch):
    monkeypatch.setattr("mmsid.engine.optim.get_device", lambda: "cpu")
    layer = nn.Linear(2, 2)
    with BF16OptimWrapper(torch.optim.SGD(layer.parameters())).optim_context(layer):
        assert layer(torch.ones(2)).dtype == torch.bfloat16


@pytest.mark.skipif(not hardware.has_bf16(), reason="the device has no bf16")
def test_amp_trains_fp32_weights_close_to_the_plain_runs(data, finished, tmp_path):
    apis.train(runs.tiny(data, tmp_path, {"train_cfg.max_epochs": 3}), amp=True)
    ours, plain = (Checkpoint.read(f / "epoch_1.pth").weights for f in (tmp_path, finished))
    name = "backbone.layer2.3.bn3.running_var"
    assert not torch.equal(ours[name], plain[name])
    torch.testing.assert_close(ours[name], plain[name], rtol=0.05, atol=0)


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU always has half precision")
def test_amp_is_plain_fp32_on_a_cpu_without_bf16(data, finished, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("mmsid.apis.runs.has_bf16", lambda: False)
    apis.train(runs.tiny(data, tmp_path, {"train_cfg.max_epochs": 3}), amp=True)
    assert runs.same_weights(tmp_path / "epoch_3.pth", finished / "epoch_3.pth")
    assert "no bfloat16" in capsys.readouterr().err
