"""Every shipped config, and every train and test command of the experiments' pages."""

import argparse
import functools
import json
import re
import shutil
import subprocess

import pytest
import torch
from mmengine.dataset import Compose
from mmengine.optim import build_optim_wrapper
from mmengine.registry import HOOKS, METRICS, MODELS, DefaultScope
from mmpretrain.structures import DataSample

from mmsid import apis, cli, config_path
from mmsid.cli.options import configured
from mmsid.compat import skip_broken_multimodal
from mmsid.datasets.batching import collate
from tests import runs, trees

CONFIGS = sorted((runs.CHECKOUT / "configs").glob("[!_]*/*.py"))
BASELINES = ("npr", "freqnet", "cnndetection", "linear_probe")
EXPERIMENTS = "docs/experiments.md"
PAGES = [EXPERIMENTS, *(f"configs/{name}/README.md" for name in (*BASELINES, "safe_ablations"))]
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


@functools.cache
def documented(page):
    """The config of each command, by (command, work folder). Bash expands loops and variables."""
    blocks = re.findall(r"```bash\n(.*?)```", (runs.CHECKOUT / page).read_text(), re.DOTALL)
    script = "\n".join(["mmsid() { printf '%s\\t' \"$@\"; echo; }", *blocks])
    bash = [shutil.which("bash"), "-euc", script]
    lines = subprocess.check_output(bash, env={"PATH": "/nowhere"}, text=True).splitlines()
    found, read = {}, {}
    for command, *words in (line.rstrip("\t").split("\t") for line in lines):
        if command not in ("train", "test"):
            continue
        parser = argparse.ArgumentParser()
        getattr(cli, command).add_arguments(parser)
        args = parser.parse_args(words)
        if (setting := (args.config, *args.cfg_options)) not in read:
            with configured(args) as cfg:
                read[setting] = cfg
        key = (command, (args.work_dir or args.config).removeprefix("work_dirs/"))
        assert key not in found, f"Two commands of {page} share {key}."
        found[key] = read[setting]
    return found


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


@pytest.mark.parametrize("page", PAGES)
def test_each_documented_command_builds_and_takes_a_step(page, image):
    assert documented(page)
    for cfg in {id(cfg): cfg for cfg in documented(page).values()}.values():
        check_parts(cfg, image)


def test_no_two_documented_runs_train_alike():
    trained = {
        name: repr((cfg.model, pipeline(cfg, "train")))
        for (command, name), cfg in documented(EXPERIMENTS).items()
        if command == "train" and name != "rc" and not name.startswith("acmf")
    }
    assert len(set(trained.values())) == len(trained) > 40


@pytest.mark.parametrize(
    ("name", "transform"),
    [
        ("flip", "RandomFlip"),
        ("rotation", "RandomRotation"),
        ("jitter", "ColorJitter"),
        ("mask", "RandomMask"),
    ],
)
def test_figure_5_turns_off_what_a_runs_name_says(name, transform):
    def active(run):
        steps = pipeline(documented(EXPERIMENTS)["train", run], "train")
        return {step.type.removeprefix("mmsid.") for step in steps if step.get("prob", 1)}

    assert active("no_augmentation") == {"LoadImage", "RandomCrop", "PackInputs"}
    assert active(f"only_{name}") - active("no_augmentation") == {transform}
    assert active("safe") - active(f"no_{name}") == {transform}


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
