"""What `FaceVideoDataset` makes of the videos that are listed."""

import os
import shutil

import numpy as np
import pytest
import torch

from mmsid import InputError
from mmsid.datasets import FaceVideoDataset
from mmsid.datasets.batching import collate
from mmsid.datasets.sampler import BalancedSampler
from mmsid.datasets.transforms import LoadImage, PackInputs, SelfBlend
from mmsid.io.images import read_image
from tests import video_trees as trees

PLAIN = [LoadImage(), PackInputs()]
BLENDING = [LoadImage(), SelfBlend(prob=0, background_prob=0), PackInputs()]


def videos(root, pipeline=PLAIN, **options):
    """Each video's batch, by its id."""
    dataset = FaceVideoDataset(root, pipeline=pipeline, test_mode=True, **options)
    return {dataset.get_data_info(n)["video"]: collate([dataset[n]]) for n in range(len(dataset))}


def names(batch):
    return [os.path.basename(sample.img_path) for sample in batch["data_samples"]]


def test_frames_are_spread_over_each_face(tmp_path):
    trees.crops(tmp_path / "real/a", tracks=(9, 2))
    main = [f"face0_00000{frame}.png" for frame in (0, 4, 8)]
    batch = videos(tmp_path, frames=3)["real/a.mp4"]
    assert names(batch) == [*main, "face1_000000.png", "face1_000001.png"]
    assert [sample.face for sample in batch["data_samples"]] == [0, 0, 0, 1, 1]
    assert names(videos(tmp_path, frames=3, faces="main")["real/a.mp4"]) == main


def test_other_programs_frames_go_by_number(tmp_path):
    trees.frames(tmp_path / "real/a", numbers=(5, 30, 200, 1000, 1001))
    assert names(videos(tmp_path, frames=3)["real/a"]) == ["5.png", "200.png", "1001.png"]


def test_of_the_benchmarks_only_dfd_scores_bystanders(tmp_path):
    root = trees.paper(tmp_path, lambda video: trees.crops(video, tracks=(1, 1)))
    with_two = {name for name, batch in videos(root).items() if "face1_000000.png" in names(batch)}
    assert [name[:3] for name in with_two] == ["DFD", "DFD"]


def test_training_takes_the_main_face_and_balances_the_classes(tmp_path):
    root = trees.ffpp(tmp_path, lambda video: trees.crops(video, tracks=(2, 1)))
    dataset = FaceVideoDataset(root, "train", pipeline=PLAIN)
    assert dataset.class_counts == (4, 16)
    drawn = [dataset[index]["data_samples"] for index in BalancedSampler(dataset, seed=0)]
    assert np.bincount([int(sample.gt_label) for sample in drawn]).tolist() == [16, 16]
    assert {sample.face for sample in drawn} == {0}


def test_a_video_without_crops_is_reported_and_never_replaced(tmp_path):
    root = trees.celeb_df(tmp_path)
    shutil.rmtree(root / "YouTube-real/00170.mp4")
    trees.crops(root / "Celeb-real/id1_0007", tracks=(), error="no face was found")
    (root / "Celeb-synthesis/id1_id9_0007.mp4/faces.json").unlink()
    batches = videos(root, skip_broken=True)
    assert not any(batch["data_samples"] for batch in batches.values())
    errors = {name.split("/")[1]: batch["broken"][0].error for name, batch in batches.items()}
    assert "folder is missing" in errors["YouTube-real"]
    assert errors["Celeb-real"] == "no face was found"
    assert "unfinished" in errors["Celeb-synthesis"]
    with pytest.raises(InputError, match="no face was found"):
        videos(root)


def test_training_passes_over_such_a_video_only_when_told_to(tmp_path):
    trees.crops(trees.plain(tmp_path) / "train/real/dark", tracks=(), error="no face was found")
    assert FaceVideoDataset(tmp_path, "train", skip_broken=True).class_counts == (2, 2)
    with pytest.raises(InputError, match=r"dark.*no face was found.*skip_broken"):
        FaceVideoDataset(tmp_path, "train")


def test_a_broken_crop_costs_its_own_frame_alone(tmp_path):
    (trees.crops(tmp_path / "real/a") / "face0_000000.png").write_bytes(b"")
    batch = videos(tmp_path, skip_broken=True)["real/a.mp4"]
    assert names(batch) == ["face0_000001.png"]
    assert [row.video for row in batch["broken"]] == ["real/a.mp4"]


@pytest.mark.parametrize("write", [trees.frames, lambda video: trees.crops(video, margin=0.3)])
def test_training_crops_must_be_cut_alike(tmp_path, write):
    write(trees.plain(tmp_path) / "train/fake/odd")
    with pytest.raises(InputError, match=r"not cut alike.*odd"):
        FaceVideoDataset(tmp_path, "train")


def test_a_test_self_blend_is_fixed_and_steady(tmp_path):
    folder = trees.crops(tmp_path / "real/b")
    shutil.copy(folder / "face0_000000.png", folder / "face0_000001.png")
    np.random.seed(1)
    batches = videos(tmp_path, BLENDING, self_blend=True)
    assert np.random.random() == np.random.RandomState(1).random()
    real, fake = batches["real/b.mp4"], batches["real/b.mp4#self-blend"]
    kinds = [
        (int(s.gt_label), s.subset) for s in (real["data_samples"][0], fake["data_samples"][0])
    ]
    assert kinds == [(0, "*"), (1, "self-blend")]
    assert np.array_equal(real["inputs"][0].permute(1, 2, 0), read_image(folder / names(real)[0]))
    assert not torch.equal(fake["inputs"], real["inputs"])
    assert torch.equal(fake["inputs"][0], fake["inputs"][1])

    shutil.copytree(folder, folder.with_name("a.mp4"))
    for seed, name, same in ((0, "b", True), (1, "b", False), (0, "a", False)):
        again = videos(tmp_path, BLENDING, self_blend=True, seed=seed)
        assert torch.equal(again[f"real/{name}.mp4#self-blend"]["inputs"], fake["inputs"]) == same


def test_self_blends_join_or_replace_the_fakes(tmp_path):
    options = dict(split="train", pipeline=BLENDING, self_blend=True)
    assert FaceVideoDataset(trees.plain(tmp_path), **options).class_counts == (2, 4)
    dataset = FaceVideoDataset(tmp_path, keep_fakes=False, **options)
    assert [int(dataset[n]["data_samples"].gt_label) for n in range(len(dataset))] == [0, 0, 1, 1]
    assert dataset.get_data_info(2)["face_points"].shape == (5, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(frames=0), "frames must"),
        (dict(faces="some"), "faces must"),
        (dict(faces="all", split="train"), "main in training"),
        (dict(compression="hq"), "compression must"),
        (dict(self_blend=True), "needs mmsid.SelfBlend"),
        (dict(keep_fakes=False, split="val"), "no fake videos"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        FaceVideoDataset(trees.plain(tmp_path), **options)
