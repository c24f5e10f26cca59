"""Miniature trees in the layouts of the video benchmarks, as they lie after extraction.

Each builder fills the folder that it is given, and returns it. ``write`` makes one video's folder.
"""

import io
import json
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from mmsid.io.face_crops import Face, Record, Settings, template, write_video
from tests import trees

METHODS = ["Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures"]
PAIRS = {"train": [["071", "054"]], "val": [["720", "672"]], "test": [["953", "974"]]}
CELEB_LIST = """\
1 YouTube-real/00170.mp4
1 Celeb-real/id1_0007.mp4
0 Celeb-synthesis/id1_id9_0007.mp4
"""
DFDC_LABELS = "filename,label\naaa.mp4,0\nbbb.mp4,1\nccc.mp4,1\n"


def crops(video: Path, tracks=(2,), error="", size=64, **settings) -> Path:
    """What `mmsid faces` writes for ``video``.mp4: noise that depends on the video's path."""
    rng = np.random.default_rng(zlib.crc32(bytes(Path(*video.parts[-4:]))))
    points = template(size).tolist()
    faces = [[Face(frame, (0, 0, 9, 9), 0.9, points) for frame in range(n)] for n in tracks]
    record = Record(Settings(size=size, **settings), range(max(tracks, default=0)), faces, error)
    pngs = [io.BytesIO() for _ in record.crops()]
    for png in pngs:
        Image.fromarray(rng.integers(256, size=(size, size, 3), dtype=np.uint8)).save(png, "PNG")
    write_video(
        folder := video.with_name(f"{video.name}.mp4"), record, map(io.BytesIO.getvalue, pngs)
    )
    return folder


def frames(video: Path, numbers=(9, 100)) -> Path:
    """A folder of crops from another program."""
    for number in numbers:
        trees.image(video / f"{number}.png")
    return video


def raw(video: Path) -> None:
    """A video file, as it is downloaded."""
    video.parent.mkdir(parents=True, exist_ok=True)
    video.with_name(f"{video.name}.mp4").touch()


def plain(root: Path, count: int = 1, **settings) -> Path:
    for split in ("train", "val", "test"):
        for label in ("real", "fake"):
            for number in range(count):
                crops(root / split / label / str(number), **settings)
    return root


def ffpp(root: Path, write=crops, level="c23/videos", splits="splits") -> Path:
    """With a fifth method, masks, and stems that repeat between methods."""
    (root / splits).mkdir(parents=True, exist_ok=True)
    for split, pairs in PAIRS.items():
        (root / splits / f"{split}.json").write_text(json.dumps(pairs))
        for a, b in (pairs[0], pairs[0][::-1]):
            write(root / "original_sequences/youtube" / level / a)
            for method in (*METHODS, "FaceShifter"):
                write(root / "manipulated_sequences" / method / level / f"{a}_{b}")
    write(root / "manipulated_sequences/Deepfakes/masks/videos/953_974")
    return root


def dfd(root: Path, write=crops, level="c23/videos") -> Path:
    write(root / "original_sequences/actors" / level / "01__kitchen_pan")
    write(root / "manipulated_sequences/DeepFakeDetection" / level / "01_02__kitchen_pan__YVGY8LOK")
    return root


def celeb_df(root: Path, write=crops, level="") -> Path:
    """The list's digit is 1 for real. Three more videos are not in it."""
    listed = [line[2:].removesuffix(".mp4") for line in CELEB_LIST.splitlines()]
    for name in (
        *listed,
        "YouTube-real/00001",
        "Celeb-real/id0_0000",
        "Celeb-synthesis/id0_id1_0000",
    ):
        folder, stem = name.split("/")
        write(root / folder / level / stem)
    (root / "List_of_testing_videos.txt").write_text(CELEB_LIST)
    return root


def wild_deepfake(root: Path, separator="_", label_level=True) -> Path:
    """Every archive and every sequence has the same number."""
    for label in ("real", "fake"):
        for split in ("train", "test"):
            folder = root / f"{label}{separator}{split}"
            frames(folder / "1" / (label if label_level else "") / "7")
            (folder / "1.tar.gz").touch()
    return root


def dfdc_part(root: Path, write=crops, prefix="") -> Path:
    entries = {
        f"{prefix}real.mp4": {"label": "REAL", "split": "train"},
        f"{prefix}swap.mp4": {"label": "FAKE", "split": "train", "original": f"{prefix}real.mp4"},
    }
    for name in entries:
        write(root / name.removesuffix(".mp4"))
    (root / "metadata.json").write_text(json.dumps(entries))
    return root


def dfdc_test(root: Path, write=crops, level="") -> Path:
    for name in ("aaa", "bbb", "ccc"):
        write(root / "test" / level / name)
    (root / "test/labels.csv").write_text(DFDC_LABELS)
    return root


def dfdc(root: Path, write=crops) -> Path:
    """With Kaggle's test videos, which have no labels."""
    for part in (0, 1):
        dfdc_part(root / f"dfdc_train_part_{part}", write, prefix=str(part))
    write(root / "test_videos/zzz")
    return dfdc_test(root, write)


def deepfake_bench(root: Path) -> Path:
    """Its ``rgb`` folder. Video files, and masks that are PNG too, lie beside the frames."""

    def write(video: Path) -> None:
        frames(video)
        frames(video.parent.with_name("masks") / video.name)
        raw(video.parent.with_name("videos") / video.name)

    ffpp(root / "FaceForensics++", write, "c23/frames", splits="")
    dfd(root / "FaceForensics++", write, "c23/frames")
    celeb_df(root / "Celeb-DF-v2", write, "frames")
    dfdc_test(root / "DFDC", write, "frames")
    return root


def paper(root: Path, write=crops) -> Path:
    """The four benchmarks of ACMF's table, each under the name that it unpacks to."""
    dfd(ffpp(root / "FaceForensics++", write), write)
    celeb_df(root / "Celeb-DF-v2", write)
    wild_deepfake(root / "deepfake_in_the_wild")
    return root
