"""A manifest's rows become the right files, labels and subsets."""

import pytest

from mmsid import InputError
from mmsid.datasets import SIDDataset
from tests import trees


@pytest.fixture
def write(tmp_path):
    trees.image(tmp_path / "a.png")

    def manifest(*lines, name="list.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return manifest


def rows(root, **settings):
    found = SIDDataset(test_mode=True, **settings).data_list
    return {f["img_path"].removeprefix(f"{root}/"): (f["gt_label"], f["subset"]) for f in found}


def test_a_split_is_selected_and_unpaired_reals_are_shared(tmp_path, write):
    manifest = write(
        "path,label,subset,split",
        *("a.png,real,coco,test", "b.png,real,,test", "猫.png,fake,flux,test"),
        *("d.png,real,sdxl,test", "e.png,fake,sdxl,test", "f.png,fake,flux,train"),
    )
    assert rows(tmp_path, data_root=manifest) == {
        **{"a.png": (0, "*"), "b.png": (0, "*"), "猫.png": (1, "flux")},
        **{"d.png": (0, "sdxl"), "e.png": (1, "sdxl")},
    }


def test_a_benchmarks_shared_reals_stay_its_own(tmp_path, write):
    manifest = write("path,label,subset", "a.png,0,Ojha/*", "b.png,1,Ojha/dalle")
    assert rows(tmp_path, data_root=manifest)["a.png"] == (0, "Ojha/*")


def test_paths_start_from_data_root_or_else_from_the_manifest(tmp_path, write):
    write("path,label", "a.png,0", "b.png,1", name="lists/root.csv")
    beside = write("path,label", "../a.png,0", "../b.png,1", name="lists/beside.csv")
    assert rows(tmp_path, data_root=tmp_path, ann_file="lists/root.csv", split="train") == {
        "a.png": (0, tmp_path.name),
        "b.png": (1, tmp_path.name),
    }
    assert list(rows(tmp_path, ann_file=beside)) == ["lists/../a.png", "lists/../b.png"]


def test_a_file_counts_once_however_it_is_written(tmp_path, write):
    manifest = write("path,label", "a.png,0", "./a.png,real", f"{tmp_path}/a.png,0")
    assert len(SIDDataset(manifest, test_mode=True)) == 1


@pytest.mark.parametrize(
    ("lines", "settings", "message"),
    [
        (["path,label", "a.png,0", "./a.png,1"], {}, "lines 2 and 3: ./a.png has two labels"),
        (["path,label,split", "a.png,0,train", "a.png,0,val"], {}, "has two splits"),
        (["path,label,subset", "a.png,0,x", "a.png,0,y"], {}, "has two subsets"),
        (["path,label", "a.png,0"], {"split": "train"}, "needs a split column"),
        (["path,label,split", "a.png,0,train"], {}, "no rows for the test split"),
        (["path,label"], {}, "no rows"),
        (["path,label", "images/a.png,0"], {}, "None of the files.*Relative paths start from"),
        (["path,label", "a.png,0"], {"benchmarks": {"Ojha": None}}, "needs a folder"),
        (["path,label", "a.png,0"], {"ann_file": "list.csv"}, "data_root must be a folder"),
    ],
)
def test_manifests_that_cannot_be_used(write, lines, settings, message):
    with pytest.raises(InputError, match=message):
        SIDDataset(write(*lines), test_mode=True, **settings)
