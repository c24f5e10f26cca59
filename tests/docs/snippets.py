"""Run a Python example. One with no import is part of a config, so its settings are built."""

import ast
import io
from pathlib import Path

import numpy as np
import torch
from mmengine.dataset import Compose
from mmengine.registry import DATASETS, HOOKS, METRICS, MODELS, DefaultScope
from mmengine.runner import Runner
from PIL import Image

from mmsid import apis
from tests.docs.inputs import image
from tests.docs.stand_ins import SIDE, picture


def run(text):
    tree = ast.parse(text)
    if "_base_" in text:
        Path("example.py").write_text(text)
        apis.train(apis.load_config("example.py", data_root="data", work_dir="example"))
        assert Path("example/best.pth").is_file()
    elif any(isinstance(node, ast.Import | ast.ImportFrom) for node in tree.body):
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        exec(text, {name: make() for name, make in GIVEN.items() if name in used})
    else:
        assert all(isinstance(node, ast.Assign) for node in tree.body), "Give each value a name."
        steps = [dict(type="mmsid.LoadImage"), dict(type="mmsid.PackInputs")]
        exec(text, {"pipeline": steps, "test_pipeline": steps}, settings := {})
        with DefaultScope.overwrite_default_scope("mmpretrain"):
            for name, value in settings.items():
                assert USES[name.rpartition("_")[2]](value), name


def pixels():
    return picture(0, np.random.default_rng(0))


def frames():
    return torch.from_numpy(pixels()).permute(2, 0, 1).expand(2, -1, -1, -1)


def use_model(cfg):
    [sample, _] = MODELS.build(cfg).eval().test_step({"inputs": frames()})
    return np.isfinite(sample.pred_logit)


def use_pipeline(steps):
    image(path := Path("example.png"))
    return Compose(steps)({"img_path": str(path), "gt_label": 0})["inputs"].shape[0] == 3


def use_pair(cfg):
    out = Compose([cfg])({"real": pixels(), "fake": pixels()})
    return out["real"].shape[0] != SIDE and np.array_equal(out["real"], out["fake"])


# What a script takes for granted.
GIVEN = {
    "jpeg_bytes": lambda: Path("photo.jpg").read_bytes(),
    "binary_file": lambda: io.BytesIO(Path("photo.jpg").read_bytes()),
    "pillow_image": lambda: Image.fromarray(pixels()),
    "rgb_array": pixels,
    "paths": lambda: ["photo.jpg"],
    "frames": frames,
}
# What to do with a setting, by the last word of its name.
USES = {
    "model": use_model,
    "pipeline": use_pipeline,
    "pair": use_pair,
    "dataset": lambda cfg: DATASETS.build(cfg)[0],
    "dataloader": lambda cfg: next(iter(Runner.build_dataloader(cfg))),
    "hooks": lambda hooks: [HOOKS.build(hook) for hook in hooks],
    "evaluator": lambda cfg: METRICS.build(cfg) is not None,
}
