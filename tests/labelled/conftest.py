"""Small seeded models, and data that they tell apart a little."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from mmsid.apis import load_config
from mmsid.engine.checkpoint import describe
from mmsid.scoring import loading
from mmsid.scoring.restore import restore
from tests import video_trees


@pytest.fixture(autouse=True)
def no_graphs(monkeypatch):
    """Each checkpoint's conversion would take seconds."""
    monkeypatch.setattr(loading, "_export", lambda *arguments: b"")


def write_noise(path: Path, amplitude: float, side: int = 64) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(int(amplitude * 1000)).uniform(-1, 1, (side, side, 3))
    Image.fromarray((128 + amplitude * noise).astype(np.uint8)).save(path)


def checkpoint(path, authors_safe, name, size, **entries):
    """The seeded SAFE, with a head by which the noisier image is the fake."""
    model = restore(authors_safe).model
    probes = torch.rand(2, 3, 64, 64, generator=torch.Generator().manual_seed(0)) * 2 - 1
    probes = (128 + probes * torch.tensor([10, 30]).view(2, 1, 1, 1)).byte()
    with torch.no_grad():
        inputs = model.data_preprocessor({"inputs": probes})["inputs"]
        calm, noisy = model.head.pre_logits(model.extract_feat(inputs))
        weight = 4 * (noisy - calm) / (noisy - calm).square().sum()
        model.head.fc.weight.copy_(torch.stack([-weight, weight]))
        model.head.fc.bias.copy_(-model.head.fc.weight @ (calm + noisy) / 2)
    cfg = load_config(name, cfg_options={"test_dataloader.dataset.pipeline.1.size": size})
    cfg.model = load_config("safe_folder").model
    meta = describe(model, cfg) | {"epoch": 1, "iter": 1}
    if name == "acmf_folder":
        meta["preprocessing"]["faces"] = {"size": size, "margin": 0.15}
    torch.save({"meta": meta, "state_dict": model.state_dict(), **entries}, path)
    return path


@pytest.fixture(scope="package")
def model(authors_safe, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "epoch_1.pth"
    return checkpoint(path, authors_safe, "safe_folder", 64, optimizer={})


@pytest.fixture(scope="package")
def face_model(authors_safe, tmp_path_factory):
    path = tmp_path_factory.mktemp("faces") / "best.pth"
    attention = {"backbone.layer2.3": torch.linspace(0, 1, 16).view(4, 4)}
    return checkpoint(path, authors_safe, "acmf_folder", 64, attention=attention)


@pytest.fixture(scope="package")
def data(tmp_path_factory):
    """Twelve images a class and split, whose noise overlaps."""
    root = tmp_path_factory.mktemp("data")
    for shift, split in enumerate(("train", "val", "test")):
        for kind, least in (("real", 4), ("fake", 15.1)):
            for number in range(12):
                amplitude = least + 2 * number + shift / 4
                write_noise(root / split / kind / f"{number}.png", amplitude, side=72)
    return root


@pytest.fixture(scope="package")
def clips(tmp_path_factory):
    """Two videos a class and one with no face. The fakes have a second, noisier face."""
    root = tmp_path_factory.mktemp("clips")
    for number, (kind, tracks) in enumerate([("real", (2,))] * 2 + [("fake", (1, 2))] * 2):
        video = root / kind / str(number)
        video_trees.crops(video, tracks)
        for place, crop in enumerate(sorted(root.glob(f"{kind}/{number}*/*.png"))):
            write_noise(crop, 5 + number + 12 * place * (kind == "fake") + place)
    video_trees.crops(root / "fake" / "empty", (), error="no face was found")
    return root
