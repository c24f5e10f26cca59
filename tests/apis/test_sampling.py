from pathlib import Path

import pytest

from mmsid import InputError
from mmsid.apis.sampling import sample_classes
from tests import trees, video_trees


def sample(data, split=None, limit=200, say=lambda message: None):
    return sample_classes(str(data), split, limit, say)


def test_each_class_is_sampled_from_its_first_file_to_its_last(tmp_path):
    for kind, count in (("real", 2), ("fake", 9)):
        for number in range(count):
            trees.image(tmp_path / kind / f"{number}.png")
    found = {
        k: ([Path(p).stem for p in s.paths], s.listed) for k, s in sample(tmp_path, limit=3).items()
    }
    assert found == {"real": (["0", "1"], 2), "fake": (["0", "4", "8"], 9)}


def test_every_split_counts_unless_one_is_named(tmp_path):
    trees.plain(tmp_path)
    assert sample(tmp_path)["fake"].listed == 6
    assert {Path(p).parent for p in sample(tmp_path, "val")["fake"].paths} == {
        tmp_path / "val/fake"
    }
    with pytest.raises(InputError, match="no val split"):
        sample(tmp_path / "train", "val")


def test_a_folder_without_labels_is_one_class_and_says_so(tmp_path):
    trees.folders(tmp_path, "a", "b", count=2)
    trees.image(tmp_path / "a/old.explain.png")
    said = []
    assert {k: s.listed for k, s in sample(tmp_path, say=said.append).items()} == {"unlabelled": 4}
    assert "named real and fake" in said[0]


def test_a_manifest_is_a_data_set(tmp_path):
    trees.image(tmp_path / "a.png")
    (tmp_path / "list.csv").write_text("path,label\na.png,fake\n")
    assert sample(tmp_path / "list.csv") == {"fake": ([str(tmp_path / "a.png")], 1, False)}


def test_video_benchmarks_are_labelled_by_their_layouts(tmp_path):
    ffpp = video_trees.dfd(video_trees.ffpp(tmp_path / "FF++"))
    found = sample(ffpp)
    assert (found["real"].listed, found["fake"].listed) == (6 * 2, 24 * 2)
    assert all("original_sequences/youtube" in path for path in found["real"].paths)
    celeb = video_trees.celeb_df(tmp_path / "Celeb-DF")
    assert (sample(celeb)["fake"].listed, sample(celeb, "test")["fake"].listed) == (4, 2)


def test_raw_videos_get_advice(tmp_path):
    video_trees.raw(tmp_path / "own/real/a")
    for data in (tmp_path / "own", video_trees.ffpp(tmp_path / "FF++", video_trees.raw)):
        with pytest.raises(InputError, match="mmsid faces"):
            sample(data)
