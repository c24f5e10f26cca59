import importlib.util
import re

import pytest
import timm.layers.config
import torch
from torch.utils.flop_counter import FlopCounterMode

from mmsid import apis
from mmsid.errors import InputError
from mmsid.models import ViT
from tests import runs


@pytest.fixture
def complexity(monkeypatch):
    # The tool turns fused attention off for its process.
    monkeypatch.setattr(timm.layers.config, "_USE_FUSED_ATTN", timm.layers.config._USE_FUSED_ATTN)
    spec = importlib.util.spec_from_file_location("tool", runs.CHECKOUT / "tools/complexity.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def test_safe_has_the_papers_size():
    out, _ = runs.tool("complexity.py", "safe_progan4")
    parameters, flops = (int(n.replace(",", "")) for n in re.findall(r"\(([\d,]+)\)", out))
    assert round(parameters / 1e6, 2) == 1.44
    assert flops == pytest.approx(2.30e9, rel=0.02)


def test_freqnet_has_the_papers_size(complexity):
    parameters, flops = complexity.count(apis.load_config("freqnet_progan4"), (256, 256))
    assert round(parameters / 1e6, 2) == 1.85
    assert flops == pytest.approx(3.00e9, rel=0.02)


def test_attention_is_counted_at_the_configs_size(complexity):
    name = "test_vit"
    options = {"model.backbone.name": name, "model.head.in_channels": 64}
    cfg = apis.load_config("linear_probe_progan4", cfg_options=options)
    _, flops = complexity.count(cfg, complexity.tested_size(cfg))
    with FlopCounterMode(display=False) as counter:
        ViT(name)(torch.zeros(1, 3, 224, 224))
    assert flops == pytest.approx(counter.get_total_flops() / 2, rel=0.02)


def test_too_small_an_image_is_refused(complexity):
    with pytest.raises(InputError, match="at least 64"):
        complexity.count(apis.load_config("safe_folder"), (0, 0))
