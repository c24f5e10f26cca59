"""The folder names that published benchmarks use."""

import re

from mmsid.io.labels import FAKE, REAL, SPLIT_NAMES

SPLITS = ("train", "val", "test")
# The classes of ForenSynths, apart from the one called 'train'.
LSUN_CLASSES = {
    *("airplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    "tvmonitor",
}
# Generators whose folders hold classes, which are pooled into one subset.
GENERATORS_WITH_CLASSES = {"progan", "stylegan", "stylegan2", "cyclegan"}
OJHA_GENERATORS = {
    *("dalle", "glide_100_10", "glide_100_27", "glide_50_27", "guided"),
    *("ldm_100", "ldm_200", "ldm_200_cfg"),
}
_SYNTHBUSTER_GENERATORS = {
    *("dalle2", "dalle3", "firefly", "glide", "midjourney-v5", "stable-diffusion-1-3"),
    *("stable-diffusion-1-4", "stable-diffusion-2", "stable-diffusion-xl"),
}
_REAL_SOURCES = re.compile(r"imagenet|laion|(real)?raise(1k)?")
_SPLIT_FOLDERS = SPLIT_NAMES | {
    "progan_train": "train",
    "progan_val": "val",
    "cnn_synth_testset": "test",
}
# GenImage's inner folders, and the spellings of its README.
_SUBSET_ALIASES = {
    "ADM": ("imagenet_ai_0508_adm",),
    "BigGAN": ("imagenet_ai_0419_biggan",),
    "glide": ("imagenet_glide",),
    "Midjourney": ("imagenet_midjourney",),
    "stable_diffusion_v_1_4": ("imagenet_ai_0419_sdv4", "Stable Diffusion V1.4"),
    "stable_diffusion_v_1_5": ("imagenet_ai_0424_sdv5", "Stable Diffusion V1.5"),
    "VQDM": ("imagenet_ai_0419_vqdm",),
    "wukong": ("imagenet_ai_0424_wukong",),
}
_BENCHMARK_ALIASES = {
    "ForenSynths": ("CNNDetection", "CNN_synth_testset"),
    "Self-Synthesis": ("GANGen-Detection",),
    "Ojha": ("diffusion_datasets", "UniversalFakeDetect"),
    "GenImage": (),
    "DiTFake": (),
    "Chameleon": (),
    "Synthbuster": (),
    "AIGCDetectBenchmark": ("AIGCDetectionBenchmark",),
}
# The SAFE repository has train_ForenSynths, test1_ForenSynths and so on.
_PURPOSE = re.compile(r"^(train|test)\d*_", re.IGNORECASE)


def squash(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\s._-]", "", name.casefold())


_SUBSETS = {squash(alias): name for name, aliases in _SUBSET_ALIASES.items() for alias in aliases}
_BENCHMARKS = {
    squash(alias): name
    for name, aliases in _BENCHMARK_ALIASES.items()
    for alias in (name, *aliases)
}


def split_named(folder: str) -> str | None:
    """The split that a folder's name stands for."""
    return _SPLIT_FOLDERS.get(folder.lower())


def source_label(folder: str) -> int | None:
    """The label of a folder of Synthbuster or Ojha, which have no label folders."""
    if folder.lower() in OJHA_GENERATORS | _SYNTHBUSTER_GENERATORS:
        return FAKE
    return REAL if _REAL_SOURCES.fullmatch(squash(folder)) else None


def subset_name(folder: str) -> str:
    """The usual name of the subset in a folder."""
    return _SUBSETS.get(squash(folder), folder)


def subset_key(name: str) -> str:
    """What all spellings of a subset have in common."""
    return subset_name(name).casefold()


def known_benchmark(folder: str) -> str | None:
    """The usual name of the published benchmark in a folder."""
    return _BENCHMARKS.get(squash(_PURPOSE.sub("", folder)))


def benchmark_key(name: str) -> str:
    """What all spellings of a benchmark have in common."""
    return squash(known_benchmark(name) or _PURPOSE.sub("", name))


def serves(folder: str, split: str) -> bool:
    """Whether a benchmark's folder may hold a split: ``train_X`` has no test set."""
    purpose = _PURPOSE.match(folder)
    return purpose is None or (purpose[1].lower() == "test") == (split == "test")
