"""Miniature files, under the names that the pages use for the reader's own."""

import functools
import re
import shutil
import tarfile
import zlib

import numpy as np
import torch
from PIL import Image

from mmsid import apis
from mmsid.engine import plain_data
from mmsid.engine.checkpoint import Checkpoint
from tests import trees, video_trees
from tests.docs.stand_ins import picture
from tests.faces import videos
from tests.runs import CHECKOUT, SPLITS

# The words in capitals of a synopsis.
PLACEHOLDERS = {
    r" \[options\]": "",
    r"\[--size SIDE\]": "--size 64",
    r"\[--cfg-options KEY=VALUE\.\.\.\]": "--cfg-options model.head.num_logits=1",
    "CONFIG_FILE": "configs/safe/safe_progan4.py",
    "CONFIG": "safe_progan4",
    "CHECKPOINT|MODEL": "best.pth",
    "RANKS": "2",
    "WORK_DIR": "work",
    "REAL|FACE": "photo.jpg",
    "FAKE": "uploads/1.png",
}
# What no command names, but some need.
ALWAYS = ("tools", "configs", "stabilityai", "data")
CLIPS = """again brother no yes bird milk please sorry head-pose face-demographics night sister
book learn school walk hungry want bottle"""


def filled_in(text):
    for pattern, value in PLACEHOLDERS.items():
        text = re.sub(pattern if "[" in pattern else rf"\b({pattern})\b", value, text)
    return text


def image(path, label=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(zlib.crc32("/".join(path.parts[-4:]).encode()))
    Image.fromarray(picture(label, rng)).save(path)


def images(root, count=2, label=None):
    for number in range(count):
        image(root / f"{number}.png", number % 2 if label is None else label)


def splits(root, val=(2, 2)):
    for split in SPLITS:
        for label, name in enumerate(("real", "fake")):
            images(root / split / name, val[label] if split == "val" else 3, label)


def enough_to_calibrate(root):
    splits(root, val=(149, 59))


def corpus(root):
    splits(root, val=(35, 7))
    lines = ["path,label,split,source,repo,family,history"]
    for file in sorted(root.glob("*/*/*.png")):
        split, label, name = file.relative_to(root).parts
        source = f"{label}{int(file.stem) % 2}"
        lines.append(f"{split}/{label}/{name},{label},{split},{source},{source},gan,jpeg")
    (root / "manifest.csv").write_text("\n".join(lines))


def benchmarks(root):
    """One subset of the test sets' 33 is enough, as a test names the others as absent."""
    for split in ("train", "val"):
        trees.pairs(root / "ForenSynths" / split, *trees.TRAIN_CLASSES)
    trees.pairs(root / "ForenSynths/test", "biggan")
    trees.pairs(root / "Self-Synthesis", "AttGAN")


def face_benchmarks(root):
    video_trees.ffpp(root / "FaceForensics++", crops)
    video_trees.celeb_df(root / "Celeb-DF-v2", crops)


def crops(video):
    video_trees.crops(video, tracks=(1,))


def clip(path):
    videos.one_face(path if path.suffix else path.with_suffix(".mp4"), count=1)


def downloads(root):
    video_trees.paper(root, clip)
    shutil.rmtree(root / "FaceForensics++/splits")  # They come from the benchmark's repository.
    for archive in root.glob("deepfake_in_the_wild/*/*.tar.gz"):
        with tarfile.open(archive, "w:gz") as file:
            file.add(archive.with_name("1"), "1")
        shutil.rmtree(archive.with_name("1"))


def own_videos(root, labels=("real", "fake")):
    for split in SPLITS:
        for label in labels:
            clip(root / split / label / "0.mp4")


def sample_clips(root):
    for name in CLIPS.split()[:-1]:
        clip(root / f"{name}_01.mp4")
    videos.write(root / "bottle_01.mp4", [videos.scene()])


def predictions(path, real=0.2):
    path.write_text(f"path,label,score\nreal.png,real,{real}\nfake.png,fake,0.9\n")


def unlabelled_scores(path):
    rows = (("real", 0.2), ("fake", 0.9))
    path.write_text("".join(f'{{"path": "test/{c}/0.png", "score": {s}}}\n' for c, s in rows))


def autoencoders(root):
    """A folder of the hub's name is taken before the hub."""
    from diffusers import AutoencoderKL

    for name in ("sd-vae-ft-mse", "sdxl-vae"):
        torch.manual_seed(0)
        small = dict(block_out_channels=(4,), norm_num_groups=2, mid_block_add_attention=False)
        AutoencoderKL(**small).save_pretrained(root / name)


def trained(config, make_data):
    def make(path):
        work = path.with_name(f"{path.name}.work")
        make_data(work / "data")
        apis.train(apis.load_config(config, data_root=work / "data", work_dir=work))
        best = Checkpoint.read(work / "best.pth").content
        if path.suffix == ".safetensors":
            best = {key: best[key] for key in ("meta", "state_dict")}
        plain_data.save(best, path)

    return make


def empty(path):
    path.touch()


SAFE, ACMF = trained("safe_folder", splits), trained("acmf_folder", video_trees.plain)
STURDY = trained("sturdy_folder", splits)
NAMED = {
    **{name: functools.partial(shutil.copytree, CHECKOUT / name) for name in ("tools", "configs")},
    "stabilityai": autoencoders,
    **dict.fromkeys(("best.pth", "safe.pth", "safe_lite.pth"), SAFE),
    "work_dirs/safe_folder/best.pth": SAFE,
    "acmf.pth": ACMF,
    "photo.jpg": image,
    "uploads": images,
    "photos": functools.partial(images, label=0),
    "images": splits,
    "data": splits,
    "my_images": enough_to_calibrate,
    "corpus": corpus,
    **dict.fromkeys(("predictions.csv", "before.csv"), predictions),
    "after.csv": functools.partial(predictions, real=0.7),
    "scores.jsonl": unlabelled_scores,
    **dict.fromkeys(("clip.mp4", "interview.mov"), clip),
    "videos": own_videos,
    "real_videos": functools.partial(own_videos, labels=["real"]),
    "CLIPS": sample_clips,
    "downloads": downloads,
    "FaceForensics++": functools.partial(video_trees.ffpp, write=clip),
    "face_detection_yunet_2023mar.onnx": empty,
}
# Where a page means something else by a name. A key is the start of a page's path.
ON_PAGE = {
    "configs/": {"data": benchmarks, "faces": face_benchmarks},
    "README.md": {"data": benchmarks},
    "docs/running.md": {"data": benchmarks, "my_images": splits},
    "docs/data.md": {"data": trees.paper},
    "docs/experiments.md": {"data": benchmarks, "faces": face_benchmarks},
    "docs/calibration.md": {"data": enough_to_calibrate},
    "docs/explain.md": {"faces": face_benchmarks},
    "docs/acmf.md": {"best.pth": ACMF},
}


class Inputs:
    """Makes each input once, and copies it to whoever names it."""

    def __init__(self, store):
        self.store, self._made = store, {}

    def made(self, make, name):
        if make not in self._made:
            folder = self.store / str(len(self._made))
            folder.mkdir()
            make(path := folder / name.rpartition("/")[2])
            self._made[make] = path
        return self._made[make]

    def provide(self, page, text, folder):
        """Give an example what it names and does not make itself."""
        known = dict(NAMED)
        for start, others in ON_PAGE.items():
            known |= others if page.startswith(start) else {}
        text = re.sub(r"(?m)(^| )# .*|mmsid faces", "", text)
        for name, make in known.items():
            named = rf"(?<![\w/.+-]){re.escape(name)}(?![\w.+-])"
            is_output = re.search(rf"--out {named}", text) or (
                name.startswith("work_dirs/") and re.search(r"train(\.sh|\.py)? ", text)
            )
            wanted = name in ALWAYS or (re.search(named, text) and not is_output)
            if wanted and not (target := folder / name).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                source = self.made(make, name)
                (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
