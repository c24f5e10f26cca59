from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid import InputError
from mmsid.datasets import FaceVideoDataset, cases
from mmsid.datasets.videos.layouts import Request
from mmsid.io.predictions import Prediction
from tests import trees, video_trees


def to_calibrate(data, root):
    listed = cases.image_cases(str(data), cases.validation_split(str(data), videos=False))
    return {Path(case[0].path).relative_to(root).parts[0] for case in listed.cases}


def test_calibration_takes_val_or_a_tree_with_no_splits(tmp_path):
    root = trees.plain(tmp_path / "data")
    assert to_calibrate(root, root) == to_calibrate(root / "val", root) == {"val"}
    assert to_calibrate(root / "test", root) == {"test"}
    loose = trees.folders(tmp_path / "loose", "real", "fake")
    assert to_calibrate(loose, loose) == {"real", "fake"}


@pytest.mark.parametrize("splits", [["train"], ["test"], ["train", "test"], ["more/test"]])
def test_calibration_never_falls_back_on_train_or_test(tmp_path, splits):
    trees.folders(tmp_path, *(f"{split}/{kind}" for split in splits for kind in ("real", "fake")))
    with pytest.raises(InputError, match="has no val images"):
        to_calibrate(tmp_path, tmp_path)


def test_a_manifest_gives_its_val_rows_or_all_of_them(tmp_path):
    for name in "ab":
        trees.image(tmp_path / f"{name}.png")
    manifest = tmp_path / "list.csv"
    manifest.write_text("path,label\na.png,real\nb.png,fake\n")
    assert to_calibrate(manifest, tmp_path) == {"a.png", "b.png"}
    manifest.write_text("path,label,split\na.png,real,val\nb.png,fake,test\n")
    assert to_calibrate(manifest, tmp_path) == {"a.png"}
    manifest.write_text("path,label,split\na.png,real,train\nb.png,fake,test\n")
    with pytest.raises(InputError, match="no rows for the val split"):
        to_calibrate(manifest, tmp_path)


def test_a_video_benchmarks_test_list_is_not_for_calibration(tmp_path):
    celeb = video_trees.celeb_df(tmp_path / "all" / "Celeb-DF-v2")
    own = video_trees.plain(tmp_path / "own")
    splits = [cases.validation_split(str(d), True) for d in (celeb, celeb.parent, own, own / "val")]
    assert splits == ["val", "val", "val", "test"]


def test_videos_are_the_datasets(tmp_path):
    root = video_trees.paper(tmp_path)
    dataset = FaceVideoDataset(root, frames=1, test_mode=True)
    videos = [dataset.get_data_info(index)["crops"] for index in range(len(dataset))]
    listed = cases.video_cases(str(root), Request("test"), frames=1).cases
    assert [(c[0].video, c[0].label, c[0].subset, len(c)) for c in listed] == [
        (video.id, video.label, video.subset, len(video.names) or 1) for video in videos
    ]


@given(st.lists(st.integers(0, 1), min_size=1), st.integers(2, 20))
def test_a_limit_is_filled_as_evenly_as_the_classes_allow(labels, limit):
    every = [[Prediction(str(number), label, "")] for number, label in enumerate(labels)]
    chosen = cases.at_most(every, limit)
    assert len({case[0].path for case in chosen}) == len(chosen) == min(limit, len(labels))
    assert min(cases.class_counts(chosen)) == min(limit // 2, *cases.class_counts(every))
