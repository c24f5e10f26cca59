import pytest
import torch
from torch import nn

from mmsid.ops.folding import FoldedConvNorm
from tests import plain


@pytest.fixture(params=[True, False], ids=["onednn", "portable"])
def _kernels(request, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", request.param)


@pytest.mark.usefixtures("_kernels")
@pytest.mark.parametrize("relu", [True, False])
@pytest.mark.parametrize("add", [True, False])
@pytest.mark.parametrize("bf16", [True, False])
@pytest.mark.parametrize(
    ("shape", "layout", "kernel", "stride"),
    [
        ((2, 8, 9, 11), torch.channels_last, 1, 1),
        ((1, 8, 9, 11), torch.channels_last, 3, 2),
        ((1, 8, 2, 2), torch.channels_last, 3, 2),
        ((1, 8, 1, 1), torch.channels_last, 1, 1),
        ((0, 8, 9, 11), torch.channels_last, 3, 1),
        ((2, 8, 9, 11), torch.contiguous_format, 3, 1),
    ],
)
@torch.no_grad()
def test_equals_the_separate_steps(shape, layout, kernel, stride, bf16, add, relu):
    torch.manual_seed(0)
    conv = nn.Conv2d(8, 16, kernel, stride, kernel // 2, bias=False)
    steps = plain.seed_weights(nn.Sequential(conv, nn.BatchNorm2d(16)))
    x = torch.randn(shape).contiguous(memory_format=layout)
    expected = steps(x)
    shortcut = torch.randn_like(expected) if add else None
    expected = expected + shortcut if add else expected
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        found = FoldedConvNorm(*steps, relu)(x, shortcut)
    assert found.dtype == (torch.bfloat16 if bf16 else torch.float32)
    expected = expected.relu() if relu else expected
    torch.testing.assert_close(found.float(), expected, rtol=0, atol=0.1 if bf16 else 1e-5)
