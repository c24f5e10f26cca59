"""Each published layout, and users' own, gives the right labels and subsets."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmsid
from mmsid import InputError
from mmsid.datasets.file_list import FileList
from mmsid.datasets.listing import list_images
from tests import trees


def listing(root, split="test", benchmarks=None):
    return list_images(str(root), "", split, benchmarks)


def files(root, split="test", benchmarks=None):
    """Each file's label and subset, by its path from the root."""
    found = FileList(listing(root, split, benchmarks).groups)
    by_path = {os.path.relpath(f["img_path"], root): (f["gt_label"], f["subset"]) for f in found}
    assert len(by_path) == len(found)
    return by_path


def counts(root, split="test", benchmarks=None):
    """Each subset's numbers of reals and fakes."""
    kinds = Counter(files(root, split, benchmarks).values())
    return {subset: (kinds[0, subset], kinds[1, subset]) for _, subset in kinds}


def each(names, reals=1, fakes=1):
    return dict.fromkeys(names, (reals, fakes))


FORENSYNTHS = {name: (len(classes) or 1,) * 2 for name, classes in trees.FORENSYNTHS.items()}
OJHA = each(trees.OJHA, reals=0) | {"guided": (1, 1), "*": (1, 0)}
SYNTHBUSTER = each(trees.SYNTHBUSTER, reals=0) | {"*": (1, 0)}
LAYOUTS = [
    ("ForenSynths", trees.forensynths, {}, FORENSYNTHS | each(["whichfaceisreal"])),
    ("GANGen-Detection", trees.self_synthesis, {}, each(trees.SELF_SYNTHESIS)),
    ("diffusion_datasets", trees.ojha, {}, OJHA),
    ("diffusion_datasets", trees.ojha, {"label_folders": False}, OJHA),
    ("UniversalFakeDetect", trees.ojha_repack, {}, each(trees.OJHA)),
    ("GenImage", trees.genimage, {}, each(trees.GENIMAGE)),
    ("GenImage", trees.genimage, {"outer": False}, each(trees.GENIMAGE)),
    ("GenImage", trees.genimage, {"inner": False}, each(trees.GENIMAGE)),
    ("DiTFake", trees.ditfake, {}, each(trees.DITFAKE)),
    ("Chameleon", trees.chameleon, {}, each(["Chameleon"])),
    ("synthbuster", trees.synthbuster, {}, SYNTHBUSTER),
    ("synthbuster", trees.synthbuster, {"reals": "RAISE-1k"}, SYNTHBUSTER),
    ("AIGCDetectBenchmark", trees.aigc_detect, {}, each(trees.AIGC_DETECT) | {"progan": (2, 2)}),
]


@pytest.mark.parametrize(("name", "build", "options", "expected"), LAYOUTS)
def test_benchmark_as_it_unpacks(tmp_path, name, build, options, expected):
    root = build(tmp_path / name, **options)
    named = {f"{name}/{subset}": count for subset, count in expected.items()}
    assert counts(root) == expected
    assert counts(tmp_path) == expected
    assert counts(tmp_path, benchmarks={name: None}) == named
    assert counts(tmp_path, benchmarks={name: [s for s in expected if s != "*"]}) == named
    assert counts(root, benchmarks={name: None}) == named
    for path, (label, _) in files(root).items():
        assert label == (not re.search("0_real/|nature/|RAISE|laion/|imagenet/", path))


@pytest.mark.parametrize("build", [trees.paper, trees.safe_repository])
def test_the_papers_protocol(tmp_path, build):
    build(tmp_path)
    classes = each((f"ForenSynths/{name}" for name in trees.TRAIN_CLASSES), 2, 2)
    for split in ("train", "val"):
        assert counts(tmp_path, split, trees.PAPER_TRAIN) == classes
        assert all(f"/{split}/" in path for path in files(tmp_path, split, trees.PAPER_TRAIN))
    asked = [f"{name}/{subset}" for name, subsets in trees.PAPER_TEST.items() for subset in subsets]
    assert len(asked) == 33
    assert [s for s in counts(tmp_path, "test", trees.PAPER_TEST) if s != "Ojha/*"] == asked
    assert listing(tmp_path, "test", trees.PAPER_TEST).absent == []


def test_a_folder_of_benchmarks_needs_no_settings(tmp_path):
    found = counts(trees.safe_repository(tmp_path))
    assert len(found) == 36
    assert {"ForenSynths/biggan", "GenImage/BigGAN", "DiTFake/FLUX.1-schnell"} < found.keys()


def test_a_training_folder_is_never_taken_for_a_flat_test_set(tmp_path):
    trees.pairs(tmp_path, "train_ForenSynths/progan")
    with pytest.raises(InputError, match="no test images of ForenSynths"):
        listing(tmp_path, "test", {"ForenSynths": ["progan"]})


def test_ojha_scores_guided_against_imagenet_alone(tmp_path):
    trees.ojha(tmp_path / "Ojha")
    assert files(tmp_path, benchmarks={"Ojha": ["guided"]}) == {
        "Ojha/guided/1_fake/0.png": (1, "Ojha/guided"),
        "Ojha/imagenet/0_real/0.png": (0, "Ojha/guided"),
    }
    assert files(tmp_path, benchmarks={"Ojha": ["dalle"]}) == {
        "Ojha/dalle/1_fake/0.png": (1, "Ojha/dalle"),
        "Ojha/laion/0_real/0.png": (0, "Ojha/*"),
    }


def test_synthbuster_takes_raise_from_beside_it(tmp_path):
    trees.synthbuster(tmp_path / "synthbuster", reals="../RAISE_1k")
    assert counts(tmp_path) == SYNTHBUSTER


def test_genimage_tests_on_val_and_warns_of_validating_there(tmp_path):
    trees.genimage(tmp_path)
    assert files(tmp_path, "test") == files(tmp_path, "val")
    assert all("/train/" in path for path in files(tmp_path, "train"))
    assert "test set too" in listing(tmp_path, "val").warnings[0]
    assert listing(tmp_path, "test").warnings == []


def test_subsets_are_spelt_as_they_were_asked_for(tmp_path):
    trees.pairs(tmp_path / "genimage", "GLIDE/val", "Stable Diffusion V1.4/val")
    asked = {"GenImage": ["Glide", "stable_diffusion_v_1_4"]}
    assert list(counts(tmp_path, "test", asked)) == [f"GenImage/{s}" for s in asked["GenImage"]]


def test_absent_benchmarks_and_subsets_are_named(tmp_path):
    trees.pairs(tmp_path, "ForenSynths/test/progan/car", "ForenSynths/train/car")
    trees.folders(tmp_path, "ForenSynths/test/gaugan/0_real")
    asked = {"ForenSynths": ["progan", "biggan", "gaugan"], "Ojha": ["dalle"]}
    absent = ["ForenSynths/biggan", "ForenSynths/gaugan", "Ojha"]
    assert listing(tmp_path, "test", asked).absent == absent
    assert counts(tmp_path, "test", asked) == each(["ForenSynths/progan"])
    with pytest.raises(InputError, match="lacks the train images of ForenSynths/cat, ForenSynths/"):
        listing(tmp_path, "train", trees.PAPER_TRAIN)
    with pytest.raises(InputError, match=r"no test images of Ojha.*folders are: ForenSynths"):
        listing(tmp_path, "test", {"Ojha": ["dalle"]})


@pytest.mark.parametrize("wrapper", ["train", "train/progan", "progan_train", "TRAIN/progan_train"])
def test_training_classes_are_found_under_wrappers(tmp_path, wrapper):
    trees.pairs(tmp_path / "CNNDetection" / wrapper, "car", "cat", "train")
    assert counts(tmp_path, "train", {"ForenSynths": ["car"]}) == each(["ForenSynths/car"])


def test_the_class_called_train_is_not_a_split(tmp_path):
    trees.forensynths(tmp_path)
    assert counts(tmp_path, "val")["train"] == (2, 2)
    assert counts(tmp_path / "train", "train") == counts(tmp_path, "train")
    assert counts(tmp_path / "test/progan") == {"progan": (2, 2)}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("real fake", {"mine": (1, 1)}),
        ("Test/REAL Test/Fake Training/real", {"mine": (1, 1)}),
        ("real/real fake/fake", {"mine": (1, 1)}),
        ("real/0_real fake/1_fake", {"mine": (1, 1)}),
        ("real/train real/test fake/train fake/test", {"mine": (1, 1)}),
        ("unzipped/a/real unzipped/a/fake", {"a": (1, 1)}),
        ("a/real a/fake b/real b/fake/x b/fake/y", {"a": (1, 1), "b": (1, 2)}),
        ("real fake/a fake/b/deeper", {"*": (1, 0), "a": (0, 1), "b": (0, 1)}),
        ("real a/fake b/fake b/real", {"*": (1, 0), "a": (0, 1), "b": (1, 1)}),
        ("real/a real/b fake/A", {"A": (1, 1), "b": (1, 0)}),
        ("real/a real/c fake/a fake/b", {"*": (2, 0), "a": (0, 1), "b": (0, 1)}),
        ("real/nature fake/nature real/train fake/train", {"nature": (1, 1), "train": (1, 1)}),
        ("nature/real nature/fake ai/real ai/fake", {"nature": (1, 1), "ai": (1, 1)}),
        ("real/imagenet real/laion fake/dalle", {"*": (2, 0), "dalle": (0, 1)}),
        ("real fake/cfg_1.5 fake/cfg_15", {"*": (1, 0), "cfg_1.5": (0, 1), "cfg_15": (0, 1)}),
        ("fake/a", {"a": (0, 1)}),
    ],
)
def test_a_users_folders(tmp_path, names, expected):
    assert counts(trees.folders(tmp_path / "mine", *names.split())) == expected


@pytest.mark.parametrize(
    ("root", "names", "expected"),
    [
        ("mine/fake", "nature city", {"nature": (0, 1), "city": (0, 1)}),
        ("mine/real", ".", {"mine": (1, 0)}),
        ("ADM/val/ai", ".", {"ADM": (0, 1)}),
        ("synthbuster/dalle2", ".", {"dalle2": (0, 1)}),
        ("deepfake", "a/fake b/fake", {"a": (0, 1), "b": (0, 1)}),
        ("fake/mine", "real fake", {"mine": (1, 1)}),
    ],
)
def test_the_roots_own_name(tmp_path, root, names, expected):
    assert counts(trees.folders(tmp_path / root, *names.split())) == expected


@pytest.mark.parametrize(
    ("names", "split", "message"),
    [
        ("", "test", "has no test images.*It has no folders"),
        ("photos renders", "test", "Cannot tell the label of 2 images in .*photos.*real and fake"),
        ("real generated", "test", "Cannot tell the label of 1 image in .*generated"),
        ("glide/inputs glide/outputs", "test", "Cannot tell the label"),
        ("real/fake fake", "test", "real/fake is named both real and fake"),
        ("real fake", "train", "no train images.*train/real.*folders are: fake, real"),
        ("train/real train/fake val/real val/fake", "test", "no test images.*are: train, val"),
    ],
)
def test_trees_that_cannot_be_used(tmp_path, names, split, message):
    root = tmp_path / "ai"
    root.mkdir()
    with pytest.raises(InputError, match=message):
        listing(trees.folders(root, *names.split()), split)


def test_roots_that_cannot_be_used(tmp_path):
    archive = tmp_path / "images.zip"
    archive.touch()
    for root, message in [
        ("", "Say where the images are"),
        (tmp_path / "typo", "typo does not exist"),
        (archive, "not a folder or a .csv file"),
        (tmp_path, "only files of other kinds"),
    ]:
        with pytest.raises(InputError, match=message):
            listing(root)
    with pytest.raises(InputError, match="list of subsets"):
        listing(tmp_path, benchmarks={"Ojha": "dalle"})


def test_clutter_is_passed_over(tmp_path):
    trees.folders(
        tmp_path, "real", "fake", ".", "plots", "__MACOSX/real", "fake/.ipynb_checkpoints"
    )
    for name in ("real/._0.png", "real/Thumbs.db", "fake/0.json"):
        (tmp_path / name).touch()
    found = listing(tmp_path)
    assert list(files(tmp_path)) == ["fake/0.png", "real/0.png"]
    assert found.other_files == 2
    assert "Passed over 2 images" in found.warnings[0]


def test_links_are_followed_and_loops_are_not(tmp_path):
    store = trees.folders(tmp_path / "store", "photos", "renders")
    root = tmp_path / "root"
    root.mkdir()
    (root / "real").symlink_to(store / "photos")
    (root / "fake").symlink_to(store / "renders")
    (root / "up").symlink_to(tmp_path)
    (root / "itself").symlink_to("itself")
    (store / "photos/back").symlink_to(root)
    (store / "photos/lost.png").symlink_to("nowhere")
    assert list(files(root)) == ["fake/0.png", "real/0.png", "real/lost.png"]


NAMES = st.one_of(st.binary(max_size=8), st.text(max_size=8).map(str.encode)).map(
    lambda name: b"x" + name.replace(b"/", b"").replace(b"\0", b"")
)


@given(st.dictionaries(st.tuples(st.integers(0, 1), NAMES), st.sets(NAMES, min_size=1), min_size=1))
def test_every_file_is_listed_once_in_order_whatever_its_name(tmp_path_factory, tree):
    root = tmp_path_factory.mktemp("names")
    made = {}
    for (label, folder), names in tree.items():
        for name in names:
            path = Path(trees.LABELS[label], os.fsdecode(folder), os.fsdecode(name) + ".PNG")
            (root / path.parent).mkdir(parents=True, exist_ok=True)
            (root / path).touch()
            made[path] = label
    listed = {Path(path): label for path, (label, _) in files(root).items()}
    assert listed == made
    assert list(listed) == sorted(made, key=lambda path: (path.parent.parts, bytes(path)))


def test_the_sample():
    root = Path(mmsid.__file__).parent / "sample"
    for split in ("train", "val", "test"):
        pairs = len(list((root / split / "real").iterdir()))
        assert counts(root, split) == {"*": (pairs, 0), "sd-vae-ft-mse": (0, pairs)}


def test_the_corpus_and_its_manifest_agree(corpus):
    for split, reals in (("train", 806), ("val", 232), ("test", 191)):
        rows = FileList(listing(corpus / "manifest.csv", split).groups)
        from_rows = {row["img_path"]: (row["gt_label"], row["subset"]) for row in rows}
        assert from_rows == {str(corpus / p): kind for p, kind in files(corpus, split).items()}
        assert counts(corpus, split)["*"] == (reals, 0)
