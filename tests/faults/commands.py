"""A small call of each command, and what it leaves when nothing goes wrong."""

import re
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from tests import forked, runs, trees
from tests.faces import videos
from tests.faults.moments import FULL, Strike

ENV = {"CUDA_VISIBLE_DEVICES": ""}
WORKERS = {"train_dataloader.num_workers": 2, "train_cfg.max_epochs": 3 if FULL else 2}
_DATED = re.compile(r"\d{8}_\d{6}")


def slow(*values):
    """A case that only the full run takes."""
    return pytest.param(*values, marks=pytest.mark.skipif(not FULL, reason="MMSID_FULL_FAULTS"))


class Whole(NamedTuple):
    """An undisturbed run."""

    folder: Path
    counted: Strike
    ended: forked.Ended


class Commands:
    """Each call writes below its working folder."""

    def __init__(self, root):
        self.root, self.data = root, trees.plain(root / "data", count=3)
        self.whole = cache(self._whole)

    def arguments(self, name, resume=False):
        command, *rest = self._arguments(name)
        again = {"train": "--resume", "detect": "--resume"}
        again |= dict.fromkeys(("calibrate", "export"), "--overwrite")
        return [command, *map(str, rest), *[again.get(command)] * (resume and command in again)]

    def start(self, name, folder, *more, resume=False, env=(), before=None):
        folder.mkdir(exist_ok=True)
        arguments = self.arguments(name, resume)
        if name == "retrain":
            before = partial(_lend, self.backbone, before)
        return forked.Command(*arguments, *more, cwd=folder, env=ENV | dict(env), before=before)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).wait()

    def assert_resumes(self, name, folder):
        whole, ended = self.whole(name), self.run(name, folder, resume=True)
        assert ended.status == whole.ended.status, ended.err
        assert results(folder) == results(whole.folder)

    def _whole(self, name):
        folder, counted = self.root / name, Strike(str(self.root / f"{name} steps"))
        ended = self.run(name, folder, before=counted)
        assert ended.status in (0, 1), ended.err
        assert "Traceback" not in ended.err
        return Whole(folder, counted, ended)

    @property
    def model(self):
        return self.whole("train").folder / "work/best.pth"

    @cached_property
    def uploads(self):
        root = trees.folders(self.root / "uploads", "a", 'line\nbreak, "quoted"', count=40)
        (root / "a/empty.png").touch()
        return root

    @cached_property
    def videos(self):
        for name in ("real/a.mp4", "real/b.mp4", "fake/a.mp4", "fake/b.mp4"):
            videos.one_face(self.root / "videos" / name)
        return self.root / "videos"

    @cached_property
    def autoencoder(self):
        from diffusers import AutoencoderKL

        torch.manual_seed(0)
        options = {"norm_num_groups": 2, "mid_block_add_attention": False}
        AutoencoderKL(block_out_channels=(4,), **options).save_pretrained(self.root / "vae")
        return self.root / "vae"

    @cached_property
    def backbone(self):
        import timm

        torch.manual_seed(0)
        vit = timm.create_model("test_vit", img_size=64, num_classes=0)
        save_file(vit.state_dict(), self.root / "hub.safetensors")
        return self.root / "hub.safetensors"

    @cached_property
    def enough_to_calibrate(self):
        root = trees.plain(self.root / "more", count=35)
        for fake in root.glob("*/fake/*.png"):
            Image.open(fake).point(lambda value: value // 4).save(fake)
        return root

    def _arguments(self, name):
        data, tiny = self.data, runs.tiny_arguments(self.data, "work", WORKERS)
        match name:
            case "train":
                return [name, "safe_folder", *tiny]
            case "test":
                return [name, "safe_folder", self.model, *tiny, "test_dataloader.num_workers=2"]
            case "detect":
                return [name, self.uploads, "--model", self.model]
            case "detect.csv" | "detect.jsonl":
                return [*self._arguments("detect"), "--out", name]
            case "faces":
                return [name, self.videos, "--out", "crops", "--detector", videos.SQUARES]
            case "evaluate":
                predictions = self.whole("test").folder / "work/predictions.csv"
                return [name, predictions, "--out", "metrics.json"]
            case "calibrate":
                rates = ["--reals-only", "--fpr", 0.4, "--confidence", 0.5]
                return [name, self.model, data / "val", "--out", "calibrated.pth", *rates]
            case "export":
                return [name, self.model, "--out", "model.onnx"]
            case "audit":
                return [name, data, "--out", "audit.json"]
            case "stress":
                return [name, self.model, data / "test", "--sweeps", "blur", "--out", "stress"]
            case "explain":
                return [name, data / "test/real/0.png", "--out", "figures"]
            case "synthesize":
                reals = data / "train/real"
                return [name, reals, "--out", "pairs", "--autoencoder", self.autoencoder]
            case "retrain":
                from tests.sturdy.test_retrain import OPTIONS

                options = ["--autoencoder", self.autoencoder, "--cfg-options", *OPTIONS]
                return [name, self.enough_to_calibrate, "--folds", 0, *options]
        return [name]


def _lend(backbone, then):
    """Stand in for the hub."""
    import huggingface_hub

    huggingface_hub.hf_hub_download = lambda *_, **__: backbone
    if then:
        then()


def results(folder):
    """Every file, hidden ones too, but for the logs. Checkpoints are told by their weights."""
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.suffix == ".pth":
            saved = torch.load(path)
            meta = saved["meta"]
            found[name] = meta["epoch"], meta.get("best"), _hash(saved["state_dict"])
        elif path.suffix == ".safetensors":
            found[name] = _hash(load_file(path))
        elif path.is_file() and not _DATED.search(name):
            found[name] = hash(path.read_bytes())
    return found


def _hash(weights):
    return hash(tuple((name, weights[name].numpy().tobytes()) for name in sorted(weights)))
