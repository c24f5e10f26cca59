"""Every shipped config, with its real network. tests/docs runs the documented commands."""

import functools
import json

import pytest
import torch
from mmengine.dataset import Compose
from mmengine.optim import build_optim_wrapper
from mmengine.registry import HOOKS, METRICS, MODELS, DefaultScope
from mmpretrain.structures import DataSample

from mmsid import apis, config_path
from mmsid.compat import skip_broken_multimodal
from mmsid.datasets.batching import collate
from tests import runs, trees

CONFIGS = sorted((runs.CHECKOUT / "configs").glob("[!_]*/*.py"))
TOO_LARGE_TO_RUN = 50e6  # Parameters. Such a model takes its step on shapes alone.


@pytest.fixture(autouse=True)
def _as_in_a_run():
    skip_broken_multimodal()
    with DefaultScope.overwrite_default_scope("mmpretrain"):
        yield


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return str(trees.image(tmp_path_factory.mktemp("image") / "noise.png", side=300))


@functools.cache
def shipped(name):
    return apis.load_config(name)


def pipeline(cfg, split):
    dataset = cfg[f"{split}_dataloader"].dataset
    return dataset.get("dataset", dataset).pipeline


def check_parts(cfg, image):
    for split in (split for split in runs.SPLITS if cfg.get(f"{split}_dataloader")):
        steps = Compose(pipeline(cfg, split))
        if all(step.type.startswith("mmsid.") for step in pipeline(cfg, split)):
            assert steps({"img_path": image, "gt_label": 1})["inputs"].shape[0] == 3
        if split != "train":
            METRICS.build(cfg[f"{split}_evaluator"])
    for hook in cfg.get("custom_hooks") or ():
        HOOKS.build(hook)
    check_network(cfg)


def check_network(cfg):
    check_a_step(json.dumps({key: cfg.to_dict()[key] for key in ("model", "optim_wrapper")}))


@functools.cache
def network(settings):
    """Building costs more than a step, so models that differ in their feature alone share one."""
    with torch.device("meta"):
        model = MODELS.build(json.loads(settings))
    if sum(parameter.numel() for parameter in model.parameters()) > TOO_LARGE_TO_RUN:
        return model
    return MODELS.build(json.loads(settings))


@functools.cache
def check_a_step(settings):
    cfg = json.loads(settings)
    feature = cfg["model"].pop("data_preprocessor")
    model = network(json.dumps(cfg["model"], sort_keys=True)).train()
    device = next(model.parameters()).device
    model.data_preprocessor = MODELS.build(feature)
    side = cfg["model"]["backbone"].get("img_size", 64)
    noise = torch.randint(256, (2, 3, side, side), generator=torch.Generator().manual_seed(0))
    batch = collate(
        [{"inputs": noise[y].byte(), "data_samples": DataSample().set_gt_label(y)} for y in (0, 1)]
    )
    model.zero_grad()
    if device.type == "meta":
        inputs = model.data_preprocessor(batch, training=True)["inputs"].to(device)
        places = (side // 14,) * 2 if cfg["model"]["backbone"]["type"] == "mmsid.AdaptedViT" else ()
        assert model.backbone(inputs)[-1].shape == (2, model.head.fc.in_features, *places)
        return
    before = model.head.fc.weight.clone()
    loss = model.train_step(batch, build_optim_wrapper(model, cfg["optim_wrapper"]))["loss"]
    assert loss.isfinite()
    assert not torch.equal(model.head.fc.weight, before)


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_a_shipped_config_builds_and_takes_a_step(path, image):
    assert config_path(path.stem) == str(path), "Two configs have one name."
    check_parts(shipped(path.stem), image)


@pytest.mark.parametrize("name", ["plain", "npr", "freqnet"])
def test_figure_8_changes_the_training_pipeline_alone(name):
    own = shipped("plain_resize" if name == "plain" else f"{name}_progan4")
    plugged = shipped(f"{name}_safe_transforms")
    assert pipeline(plugged, "train") == pipeline(shipped("safe_progan4"), "train")
    assert "mmsid.Resize" in [step.type for step in pipeline(own, "train")]
    for key in ("model", "optim_wrapper", "param_scheduler", "train_cfg", "test_dataloader"):
        assert own[key] == plugged[key]


@pytest.mark.parametrize("name", ["npr", "freqnet", "cnndetection"])
def test_a_baselines_reported_figures_average_to_its_mean(name):
    reported = shipped(f"{name}_progan4").test_evaluator.reported
    for rate in ("acc", "ap"):
        total = sum(reported[b][rate] * len(subsets) for b, subsets in trees.PAPER_TEST.items())
        assert total / 33 == pytest.approx(reported["mean"][rate], abs=0.11)
