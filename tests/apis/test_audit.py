import json
import shutil
import threading

import numpy as np
import pytest

from mmsid import InputError
from mmsid.apis.audit import audit
from mmsid.evaluation.audit import scan
from tests import trees
from tests.pictures import fill, picture, resized, save, through

REALS, FAKES = range(12), range(100, 112)


@pytest.mark.parametrize(
    ("reals", "fakes", "causes", "cells"),
    [
        ({"suffix": ".jpg"}, {}, ["container"], ("JPEG 100%", "PNG 100%")),
        (
            {"suffix": ".jpg", "quality": 96},
            {"suffix": ".jpg", "quality": 85},
            ["jpeg_quality"],
            ("96", "85"),
        ),
        (
            {"make": lambda seed: through(picture(seed, 99, 101), quality=90)[3:, 5:]},
            {},
            ["earlier_jpeg"],
            ("12 of 12", "0 of 12"),
        ),
        ({}, {"make": lambda s: picture(s, 96, 128)}, ["size"], ("96x96 100%", "128x96 100%")),
        (
            {},
            {"make": lambda seed: picture(seed, 64, 96)},
            ["size", "undersized"],
            ("0 of 12", "12 of 12"),
        ),
    ],
)
def test_each_shortcut_is_named(tmp_path, reals, fakes, causes, cells):
    fill(tmp_path / "real", REALS, **reals)
    fill(tmp_path / "fake", FAKES, **fakes)
    result = audit(tmp_path, crop=80, out=tmp_path / "new/audit.json")
    entry = result["splits"]["test"]
    row = entry["properties"][causes[-1]]
    assert (result["passed"], entry["auc"], entry["causes"]) == (False, 100, causes)
    assert (row["real"], row["fake"]) == cells
    assert row["title"] in result["findings"][0]
    assert len(result["advice"]) == len(causes)
    assert json.loads((tmp_path / "new/audit.json").read_text()) == result


def test_copies_leak_between_splits_and_aligned_pairs_within_one_do_not(tmp_path):
    for split, seeds in (("train", range(6)), ("test", range(10, 16))):
        fill(tmp_path / split / "real", seeds)
        fill(tmp_path / split / "fake", seeds)
        save(tmp_path / split / "real/black.png", np.zeros((96, 96, 3), np.uint8))
    result = audit(tmp_path)
    assert (result["passed"], result["advice"]) == (True, [])

    first, second = fill(tmp_path / "train/real", [50, 51])
    same = shutil.copy(first, tmp_path / "test/real/same.png")
    near = save(tmp_path / "val/fake/near.jpg", resized(picture(51), 150, 150))
    result = audit(tmp_path)
    assert not result["passed"]
    assert {(x["path"], x["other_path"], x["identical"]) for x in result["leaks"]} == {
        (str(same), str(first), True),
        (str(near), str(second), False),
    }


@pytest.mark.parametrize(("split", "passed"), [("test", False), ("train", True)])
def test_one_small_generator_matters_where_it_is_scored_apart(tmp_path, split, passed):
    for number in range(6):
        fill(tmp_path / split / f"{number}/real", range(14))
        side = 96 if number else 64
        fill(tmp_path / split / f"{number}/fake", range(14), make=lambda s, n=side: picture(s, n))
    result = audit(tmp_path, crop=80)
    subsets = result["splits"][split]["subsets"]
    assert (result["passed"], result["splits"][split]["shortcut"]) == (passed, False)
    assert [name for name in subsets if subsets[name]["shortcut"]] == ([] if passed else ["0"])
    assert subsets["0"]["properties"]["undersized"]["fake"] == "14 of 14"


def test_broken_files_are_named_and_counted_in_no_class(tmp_path):
    files = fill(tmp_path / "train/real", range(4))
    files[0].write_bytes(b"")
    files[2].write_bytes(files[2].read_bytes()[:300])
    fill(tmp_path / "val/fake", [9])[0].write_text("<html>")
    result = audit(tmp_path)
    assert [f["path"] for f in result["broken"][:2]] == [str(files[0]), str(files[2])]
    assert [(s["real"], s["fake"], s["shortcut"]) for s in result["splits"].values()] == [
        (2, 0, None),
        (0, 0, None),
    ]
    assert "Cannot judge train" in result["findings"][0]
    assert (result["passed"], result["leaks"]) == (True, [])


def test_a_split_that_serves_twice_is_read_once_and_is_no_leak(tmp_path, monkeypatch):
    root = trees.folders(tmp_path, "train/ai", "train/nature", "val/ai", "val/nature", count=9)
    read, decode = [], scan.decode
    monkeypatch.setattr(scan, "decode", lambda path: read.append(path) or decode(path))
    told = []
    result = audit(root, workers=3, progress=lambda *counts: told.append(counts))
    assert sorted(read) == sorted(map(str, root.rglob("*.png")))
    assert told[-1] == (36, 36)
    assert result["passed"]
    assert "test set too" in result["findings"][-1]
    assert result == audit(root, workers=1)
    assert list(audit(root / "train")["splits"]) == ["train"]


@pytest.mark.parametrize(
    ("text", "splits"),
    [
        ("path,label\n0.png,real\n1.png,fake", ["test"]),
        ("path,label,split\n0.png,real,train\n1.png,fake,val", ["train", "val"]),
    ],
)
def test_a_manifest_gives_the_splits_that_it_has(tmp_path, text, splits):
    fill(tmp_path, range(2))
    (tmp_path / "list.csv").write_text(text)
    assert list(audit(tmp_path / "list.csv")["splits"]) == splits


def test_a_split_that_cannot_be_listed_is_not_passed_over(tmp_path):
    trees.folders(tmp_path, "train/real", "train/fake", "val/cats")
    with pytest.raises(InputError, match="Cannot tell the label"):
        audit(tmp_path)


def test_an_interrupt_leaves_no_thread_behind(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        audit(trees.plain(tmp_path), workers=4, progress=interrupt)
    assert threading.active_count() == before


def test_the_corpus_has_a_format_shortcut(corpus):
    result = audit(corpus / "train")
    entry = result["splits"]["train"]
    assert (entry["real"], entry["fake"], result["passed"]) == (806, 893, False)
    assert entry["auc_ci"][0] > 80
    assert entry["causes"][0] == "jpeg_quality"


@pytest.mark.parametrize("source", ["imagenet", "camera-drewnoakes"])
def test_one_source_split_at_random_passes(corpus, tmp_path, source):
    paths = np.random.default_rng(0).permutation(sorted(corpus.glob(f"train/0_real/{source}/*")))
    rows = [f"{path},{number % 2}" for number, path in enumerate(paths)]
    (tmp_path / "list.csv").write_text("\n".join(["path,label", *rows]))
    result = audit(tmp_path / "list.csv")
    assert (result["passed"], result["splits"]["test"]["shortcut"]) == (True, False)
