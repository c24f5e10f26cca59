"""From files to batches, through MMEngine's own builders."""

import logging
import pickle
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmengine.dataset import ClassBalancedDataset
from mmengine.runner import Runner

from mmsid.datasets import SIDDataset, SIDSampler, collate
from mmsid.errors import ImageError, InputError
from mmsid.io.predictions import Prediction
from tests import trees

LOAD = {"type": "mmsid.LoadImage"}
CROP = {"type": "mmsid.RandomCrop", "size": 16}
PACK = {"type": "mmpretrain.PackInputs", "meta_keys": ("img_path", "padded", "sample_idx")}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return trees.plain(tmp_path_factory.mktemp("data") / "mine", count=3)


@pytest.fixture
def logged(monkeypatch):
    lines = []

    def record(text, logger, level=logging.INFO):
        lines.append((level, text))

    monkeypatch.setattr("mmsid.datasets.base.print_log", record)
    return lines


def loader(root, workers=0, sampler="mmsid.SIDSampler", **settings):
    dataset = {"type": "mmsid.SIDDataset", "data_root": str(root), "pipeline": [LOAD, CROP, PACK]}
    config = {
        "dataset": dataset | settings,
        "sampler": {"type": sampler},
        "collate_fn": {"type": "mmsid.collate"},
        "batch_size": 2,
        "num_workers": workers,
        "persistent_workers": workers > 0,
    }
    return Runner.build_dataloader(config, seed=1)


def epoch(batches, number):
    """Each image's pixels in one epoch, by index, in the order of loading."""
    batches.sampler.set_epoch(number)
    return [
        (sample.sample_idx, image.numpy().tobytes())
        for batch in batches
        for image, sample in zip(batch["inputs"], batch["data_samples"], strict=True)
    ]


@pytest.mark.parametrize("sampler", ["mmsid.SIDSampler", "DefaultSampler"])
def test_batches_hold_uint8_images_and_their_labels(root, sampler):
    batches = list(loader(root, sampler=sampler, split="train"))
    assert len(batches) == 3
    for batch in batches:
        assert (batch["inputs"].shape, batch["inputs"].dtype) == ((2, 3, 16, 16), torch.uint8)
        assert batch["broken"] == []
        for sample in batch["data_samples"]:
            assert sample.gt_label.item() == ("/train/fake/" in sample.img_path)
            assert sample.metainfo["subset"] == "mine"
            assert type(sample.sample_idx) is int


def test_augmentation_follows_the_epoch_and_not_the_workers(root):
    persistent = loader(root, workers=2)
    first, second = epoch(persistent, 0), epoch(persistent, 1)
    assert not set(first) & set(second)
    assert second == epoch(loader(root), 1)  # As a run that resumes there, without workers.


def test_a_stock_mmpretrain_config_needs_no_import(root):
    script = """
import sys
from mmengine.registry import DATASETS, init_default_scope

init_default_scope("mmpretrain")
pipeline = [dict(type="LoadImageFromFile"), dict(type="PackInputs")]
dataset = DATASETS.build(dict(type="mmsid.SIDDataset", data_root=sys.argv[1], pipeline=pipeline))
assert dataset[0]["data_samples"].subset == "mine"
"""
    subprocess.run([sys.executable, "-c", script, root], check=True)


def test_a_broken_image_raises_or_is_set_aside(tmp_path):
    trees.folders(tmp_path / "set", "real", "fake")
    empty = tmp_path / "set/fake/0.png"
    empty.write_bytes(b"")
    with pytest.raises(ImageError, match=r"fake/0\.png: the file is empty"):
        list(loader(tmp_path))
    (batch,) = loader(tmp_path, skip_broken=True)
    assert batch["broken"] == [Prediction(str(empty), 1, "set", error="the file is empty")]
    assert len(batch["inputs"]) == len(batch["data_samples"]) == 1

    nothing = collate(batch["broken"])
    assert (nothing["inputs"].shape, nothing["inputs"].dtype) == ((0, 3, 64, 64), torch.uint8)


def test_an_image_that_a_transform_drops_is_not_replaced(root):
    with pytest.raises(InputError, match="A transform dropped"):
        SIDDataset(root, pipeline=[lambda results: None])[0]


def test_images_of_unequal_size_ask_for_a_crop(tmp_path):
    trees.image(tmp_path / "real/a.png", side=64)
    trees.image(tmp_path / "fake/a.png", side=80)
    with pytest.raises(InputError, match=r"different sizes \(64x64, 80x80\).*crop"):
        list(loader(tmp_path, pipeline=[LOAD, PACK]))


def test_only_a_test_may_have_one_class(tmp_path):
    trees.folders(tmp_path, "train/real", "val/real", "test/real")
    assert SIDDataset(tmp_path, test_mode=True).class_counts == (1, 0)
    for split, test_mode in (("train", False), ("val", True), ("test", False)):
        with pytest.raises(InputError, match=f"The {split} split of .* has no fake images"):
            SIDDataset(tmp_path, split=split, test_mode=test_mode)


def test_counts_and_absences_are_reported(tmp_path, logged):
    trees.pairs(tmp_path, "Ojha/dalle", count=2)
    trees.image(tmp_path / "Ojha/teaser.png")
    (tmp_path / "Ojha/dalle/1_fake/prompts.txt").touch()
    dataset = SIDDataset(tmp_path, benchmarks={"Ojha": ["dalle", "guided"], "GenImage": None})
    assert dataset.metainfo == {"classes": ("real", "fake"), "absent": ["Ojha/guided", "GenImage"]}
    assert [level for level, _ in logged] == [logging.WARNING, logging.INFO]
    assert logged[1][1].endswith(
        "2 real and 2 fake images; files of other kinds passed over: 1; "
        "absent: Ojha/guided, GenImage"
    )


@pytest.fixture(scope="module")
def lopsided(tmp_path_factory):
    root = trees.folders(tmp_path_factory.mktemp("lopsided"), "a/fake", "c/fake", count=10)
    return trees.folders(root, "b/real")


@given(st.integers(2, 30))
def test_a_number_of_indices_keeps_both_classes(lopsided, number):
    dataset = SIDDataset(lopsided, indices=number)
    kept = min(number, 21)
    assert dataset.class_counts == (1, kept - 1)
    assert len({info["img_path"] for info in dataset.data_list}) == kept


@pytest.mark.parametrize("indices", [0, -1, [], [6]])
def test_indices_that_name_no_image(root, indices):
    with pytest.raises(InputError, match="indices must"):
        SIDDataset(root, indices=indices)


def test_mmengines_dataset_methods_work(root, lopsided):
    dataset = SIDDataset(root, lazy_init=True)
    assert dataset.class_counts == (3, 3)
    last = {"img_path": str(root / "test/real/2.png"), "gt_label": 0, "subset": "mine"}
    assert dataset.get_data_info(-1) == last | {"sample_idx": 5}
    assert SIDDataset(root, indices=[5, 0])[0] == last | {"sample_idx": 0}
    assert dataset.get_subset(4).class_counts == (1, 3)
    assert list(pickle.loads(pickle.dumps(dataset))) == list(dataset)
    assert len(ClassBalancedDataset(SIDDataset(lopsided), oversample_thr=0.5)) > 21


def deal(size, ranks, **settings):
    """The samplers of all ranks."""
    samplers = []
    for rank in range(ranks):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("mmengine.dataset.sampler.get_dist_info", lambda r=rank: (r, ranks))
            samplers.append(SIDSampler(range(size), **settings))
    return samplers


@given(st.integers(1, 40), st.integers(1, 8))
def test_a_test_deals_each_image_once(size, ranks):
    samplers = deal(size, ranks, shuffle=False, seed=0)
    assert sorted(index for sampler in samplers for index in sampler) == list(range(size))
    assert all(len(sampler) == len(list(sampler)) for sampler in samplers)


@given(st.integers(1, 40), st.integers(1, 8), st.integers(0, 2**32 - 1))
def test_training_ranks_get_equal_shares_and_the_same_seeds_as_one_rank(size, ranks, seed):
    shares = [pickle.loads(pickle.dumps(list(s))) for s in deal(size, ranks, seed=seed)]
    alone = {(int(index), index.seed) for index in SIDSampler(range(size), seed=seed)}
    assert len({len(share) for share in shares}) == 1
    assert {(int(index), index.seed) for share in shares for index in share} == alone
    assert len({seed for _, seed in alone}) == size


def test_an_unknown_split_is_refused(tmp_path):
    with pytest.raises(InputError, match="split must be train, val or test"):
        SIDDataset(tmp_path, split="dev")
