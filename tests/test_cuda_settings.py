"""What a GPU run depends on, as far as it shows without a GPU."""

import torch

from mmsid import get_model
from mmsid.engine import attention
from mmsid.engine.hardware import without_tf32
from mmsid.scoring.network import TorchRuntime

cudnn = torch.backends.cudnn


def test_fac_gets_its_frames_on_the_runtimes_device(authors_safe, monkeypatch):
    monkeypatch.delattr("mmsid.models.SAFEResNet.folded")  # The meta device has no autocast.
    TorchRuntime(model := get_model(authors_safe), "meta", "fp32")
    assert model.data_preprocessor.device.type == "meta"


def test_fac_takes_true_fp32_and_kernels_that_repeat(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with cudnn.flags(enabled=True, allow_tf32=True, deterministic=False):
        with attention.full_precision(torch.nn.Linear(1, 1)):
            assert (cudnn.allow_tf32, cudnn.deterministic) == (False, True)
        assert (cudnn.allow_tf32, cudnn.deterministic) == (True, False)


def test_tf32_stays_off_until_the_last_of_overlapping_callers_leaves(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    first, second = without_tf32(), without_tf32()
    with cudnn.flags(enabled=True, allow_tf32=True):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert not cudnn.allow_tf32
        assert cudnn.allow_tf32
