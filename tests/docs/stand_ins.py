"""What makes a documented run take a fraction of a second, with no network.

The arguments, configs, data layouts, pipelines, features, hooks and loops are the real ones.
"""

import copy
import functools
import socket
from pathlib import Path

import numpy as np
import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from torch import nn

from mmsid.engine.runner import SIDRunner
from mmsid.faces import YuNet
from mmsid.registry import MODELS
from mmsid.scoring import loading
from tests.faces.videos import Squares
from tests.runs import CHECKOUT, SPLITS

SIDE = 64
_read = Config.fromfile
_read_once = functools.cache(_read)


def picture(label, rng, side=SIDE):
    """A real is noise, and a fake is faint noise."""
    return rng.integers((256, 16)[label], size=(side, side, 3), dtype=np.uint8)


class SmallBackbone(nn.Module):
    """FAC looks for its layer by name."""

    def __init__(self, channels):
        super().__init__()
        self.conv3, self.last = nn.Conv2d(3, 4, 8, 8), nn.Conv2d(4, channels, 2, 2)

    def forward(self, x):
        return (self.last(self.conv3(x).relu()),)


class LastEpochHook(Hook):
    """Train only the last epoch, so that its files have their documented names."""

    priority = "HIGHEST"

    def before_train(self, runner):
        loop = runner.train_loop
        loop._epoch = loop.max_epochs - 1
        loop._iter = loop._epoch * len(loop.dataloader)

    @torch.no_grad()
    def after_train_epoch(self, runner):
        """One epoch may leave a model under chance, which calibrate refuses. Fit its head."""
        model, rng = runner.model.eval(), np.random.default_rng(0)
        images = torch.from_numpy(np.stack([picture(0, rng), picture(1, rng)])).permute(0, 3, 1, 2)
        inputs = model.data_preprocessor({"inputs": images})["inputs"]
        real, fake = model.head.pre_logits(model.extract_feat(inputs))
        direction = 4 * (fake - real) / ((fake - real).square().sum() + 1e-12)
        model.head.fc.weight.zero_()[-1] = direction
        model.head.fc.bias.zero_()[-1] = -direction @ (real + fake) / 2


def shrunk(cfg, keep_backbone):
    cfg = copy.deepcopy(cfg)
    if not keep_backbone:
        channels = cfg.model.head.get("in_channels", 512)
        cfg.model.backbone = dict(type="mmsid.SmallBackbone", channels=channels)
    for loader in filter(None, (cfg.get(f"{split}_dataloader") for split in SPLITS)):
        loader.num_workers = 0
        for step in loader.dataset.get("pipeline", ()):
            if "size" in step:
                step.size = SIDE
    cfg.default_hooks.last_epoch = dict(type="LastEpochHook")
    return cfg


def read_config(file):
    is_shipped = Path(file).is_relative_to(CHECKOUT)
    return copy.deepcopy(_read_once(file)) if is_shipped else _read(file)


def install(patch, keep_backbone=False):
    """Return a list that gets the config of each run, as it was documented."""
    started, from_cfg = [], SIDRunner.from_cfg

    def start(cfg):
        started.append(cfg)
        return from_cfg(shrunk(cfg, keep_backbone))

    def offline(*address, **_):
        raise AssertionError(f"A documented command reached for the network: {address}")

    patch.setattr(SIDRunner, "from_cfg", start)
    patch.setitem(MODELS.module_dict, "SmallBackbone", SmallBackbone)
    patch.setitem(HOOKS.module_dict, "LastEpochHook", LastEpochHook)
    patch.setattr(YuNet, "__init__", Squares.__init__)
    patch.setattr(YuNet, "__call__", Squares.__call__)
    patch.setattr(socket, "getaddrinfo", offline)
    patch.setattr(socket.socket, "connect", offline)
    # Each of these would take most of a small run's time. `export` still makes a real graph.
    if not keep_backbone:
        patch.setattr(loading, "_export", lambda *_: b"")
    patch.setattr(Config, "fromfile", read_config)
    patch.setattr(Config, "pretty_text", property(lambda cfg: repr(cfg.to_dict())))
    patch.setattr(SIDRunner, "_log_env", lambda runner, env_cfg: None)
    return started
