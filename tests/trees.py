"""Miniature trees in the layouts of the published benchmarks.

Each builder fills the folder that it is given, and returns it.
"""

import zlib
from pathlib import Path

import numpy as np
from PIL import Image

LABELS = ("0_real", "1_fake")
TRAIN_CLASSES = ["car", "cat", "chair", "horse"]
FORENSYNTHS = {
    "progan": ["car", "train"],
    "stylegan": ["bedroom", "car"],
    "stylegan2": ["church"],
    "biggan": [],
    "cyclegan": ["apple", "zebra"],
    "stargan": [],
    "gaugan": [],
    "deepfake": [],
}
SELF_SYNTHESIS = [
    *("AttGAN", "BEGAN", "CramerGAN", "InfoMaxGAN", "MMDGAN"),
    *("RelGAN", "S3GAN", "SNGAN", "STGAN"),
]
OJHA = [
    *("dalle", "glide_100_10", "glide_100_27", "glide_50_27"),
    *("guided", "ldm_100", "ldm_200", "ldm_200_cfg"),
]
GENIMAGE = {
    "Midjourney": "imagenet_midjourney",
    "stable_diffusion_v_1_4": "imagenet_ai_0419_sdv4",
    "stable_diffusion_v_1_5": "imagenet_ai_0424_sdv5",
    "ADM": "imagenet_ai_0508_adm",
    "glide": "imagenet_glide",
    "wukong": "imagenet_ai_0424_wukong",
    "VQDM": "imagenet_ai_0419_vqdm",
    "BigGAN": "imagenet_ai_0419_biggan",
}
DITFAKE = ["FLUX.1-schnell", "PixArt-Sigma-XL-2-1024-MS", "stable-diffusion-3-medium-diffusers"]
SYNTHBUSTER = [
    *("dalle2", "dalle3", "firefly", "glide", "midjourney-v5", "stable-diffusion-1-3"),
    *("stable-diffusion-1-4", "stable-diffusion-2", "stable-diffusion-xl"),
]
AIGC_DETECT = ["progan", "whichfaceisreal", "ADM", "Glide", "DALLE2", "sd_xl"]

PAPER_TRAIN = {"ForenSynths": TRAIN_CLASSES}
PAPER_TEST = {
    "ForenSynths": list(FORENSYNTHS),
    "Self-Synthesis": SELF_SYNTHESIS,
    "Ojha": OJHA,
    "GenImage": [name.replace("glide", "Glide") for name in GENIMAGE],
}


def image(path: Path, side: int = 64) -> Path:
    """Write noise that depends on the last parts of the path alone."""
    rng = np.random.default_rng(zlib.crc32(bytes(Path(*path.parts[-3:]))))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8)).save(path)
    return path


def folders(root: Path, *names: str, count: int = 1, suffix: str = ".png") -> Path:
    """Put ``count`` images in each of the named folders."""
    for name in names:
        for number in range(count):
            image(root / name / f"{number}{suffix}")
    return root


def pairs(root: Path, *names: str, count: int = 1) -> Path:
    """Put a ``0_real`` and a ``1_fake`` folder in each of the named folders."""
    return folders(root, *(f"{name}/{label}" for name in names for label in LABELS), count=count)


def plain(root: Path, count: int = 2) -> Path:
    splits = ("train", "val", "test")
    return folders(root, *(f"{s}/{c}" for s in splits for c in ("real", "fake")), count=count)


def forensynths(root: Path) -> Path:
    """With two classes and one generator more than the paper uses."""
    for split in ("train", "val"):
        pairs(root / split, *TRAIN_CLASSES, "airplane", "train", count=2)
    pairs(root / "test", "whichfaceisreal")
    return _forensynths_test(root)


def _forensynths_test(root: Path) -> Path:
    for generator, classes in FORENSYNTHS.items():
        pairs(root / "test" / generator, *classes or ["."])
    return root


def self_synthesis(root: Path) -> Path:
    return pairs(root, *SELF_SYNTHESIS)


def ojha(root: Path, label_folders: bool = True) -> Path:
    """The original packaging, with two folders of reals."""
    real, fake = LABELS if label_folders else (".", ".")
    return folders(root, f"imagenet/{real}", f"laion/{real}", *(f"{name}/{fake}" for name in OJHA))


def ojha_repack(root: Path) -> Path:
    return pairs(root, *OJHA)


def genimage(root: Path, outer: bool = True, inner: bool = True) -> Path:
    for outer_name, inner_name in GENIMAGE.items():
        generator = root / (outer_name if outer else "") / (inner_name if inner else "")
        folders(generator, "train/nature", "val/nature", suffix=".JPEG")
        folders(generator, "train/ai", "val/ai", suffix=".PNG" if outer_name == "ADM" else ".png")
    return root


def ditfake(root: Path) -> Path:
    return pairs(root, *(f"test/{name}" for name in DITFAKE))


def chameleon(root: Path) -> Path:
    return folders(root, "test/0_real", "test/1_fake", suffix=".jpg")


def synthbuster(root: Path, reals: str = "real_RAISE_1k") -> Path:
    folders(root, *SYNTHBUSTER)
    (root / "prompts.csv").write_text("image name (matching Raise-1k),Prompt\n")
    return folders(root, reals, suffix=".TIF")


def aigc_detect(root: Path) -> Path:
    names = [f"{name}/train" if name == "progan" else name for name in AIGC_DETECT]
    return pairs(root, *(f"test/{name}" for name in [*names, "progan/car"]))


def paper(root: Path) -> Path:
    """The four benchmarks of SAFE's protocol, each under the name that it unpacks to."""
    forensynths(root / "ForenSynths")
    self_synthesis(root / "GANGen-Detection")
    ojha(root / "diffusion_datasets")
    genimage(root / "GenImage")
    return root


def safe_repository(root: Path) -> Path:
    """The ``data/datasets`` folder of SAFE's own repository."""
    for split in ("train", "val"):
        pairs(root / "train_ForenSynths" / split, *TRAIN_CLASSES, count=2)
    _forensynths_test(root / "test1_ForenSynths")
    self_synthesis(root / "test2_Self-Synthesis/test")
    ojha_repack(root / "test3_Ojha/test")
    pairs(root / "test4_GenImage/test", *PAPER_TEST["GenImage"])
    ditfake(root / "test5_DiTFake")
    return root
