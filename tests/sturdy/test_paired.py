import io
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmsid import InputError
from mmsid.apis import load_config
from mmsid.datasets import PairedDataset, collate
from mmsid.datasets.sampler import SeededIndex
from mmsid.io.images import read_image
from mmsid.io.pairs import compression_of, write_png
from tests import trees

LOAD = [dict(type="mmsid.LoadImage"), dict(type="mmsid.MatchJPEG")]


def saved(img, **options):
    Image.fromarray(img).save(file := io.BytesIO(), **options)
    return np.array(Image.open(file))


@pytest.fixture
def data(tmp_path, photo):
    """A JPEG real and a lossless fake, and the pairs of that real and of a stranger."""
    (tmp_path / "data/train/real").mkdir(parents=True)
    Image.fromarray(photo()).save(real := tmp_path / "data/train/real/a.jpg", quality=61)
    trees.image(tmp_path / "data/train/fake/b.png", 256)
    for name in ("a.jpg.png", "stranger.png"):
        write_png(tmp_path / "pairs/real" / name, read_image(real), compression_of(real))
        for maker in ("one", "two"):
            write_png(tmp_path / "pairs/fake" / maker / name, photo())
    return tmp_path


def dataset(data, **options):
    options = {"pairs": data / "pairs", "pipeline": LOAD} | options
    return PairedDataset(data_root=data / "data", **options)


def dealt(items, seeds=8):
    return [
        sorted(items[SeededIndex(index, seed)], key=lambda sample: sample["gt_label"])
        for index in range(len(items))
        for seed in range(seeds)
    ]


def test_each_real_meets_its_own_fakes_and_a_generators(data):
    items = dataset(data, repeats=3)
    found = {tuple(s["img_path"].removeprefix(f"{data}/") for s in pair) for pair in dealt(items)}
    assert found == {("data/train/real/a.jpg", "data/train/fake/b.png")} | {
        (f"pairs/real/{name}", f"pairs/fake/{maker}/{name}")
        for name in ("a.jpg.png", "stranger.png")
        for maker in ("one", "two")
    }
    assert (len(items), items.class_counts) == (2 + 2 * 3, (3, 5))
    assert all([sample["gt_label"] for sample in pair] == [0, 1] for pair in dealt(items, 1))


def test_a_fake_is_compressed_as_its_real_was_and_the_real_is_not(data):
    for real, fake in dealt(dataset(data), 1):
        assert np.array_equal(real["img"], read_image(real["img_path"]))
        expected = saved(read_image(fake["img_path"]), format="JPEG", quality=61)
        assert np.array_equal(fake["img"], expected)


def test_a_fold_leaves_out_the_pairs_of_reals_that_it_does_not_list(data):
    pairs = dealt(dataset(data, pairs_of=data / "data/train/real"))
    assert {pair[0]["img_path"].rpartition("/")[2] for pair in pairs} == {"a.jpg", "a.jpg.png"}
    with pytest.raises(InputError, match="no pair of the train split's reals"):
        dataset(data, pairs_of=data)


def test_reals_alone_will_do_with_pairs_but_not_without(data):
    shutil.rmtree(data / "data/train/fake")
    assert all("/pairs/" in s["img_path"] for pair in dealt(dataset(data)) for s in pair)
    with pytest.raises(InputError, match="no fake images"):
        dataset(data, pairs=None)


def test_a_broken_image_is_reported_under_its_own_name_and_its_partner_trains(data):
    (real := data / "data/train/real/a.jpg").write_bytes(b"\xff\xd8junk")
    steps = [*LOAD, dict(type="mmsid.PackInputs")]
    batch = collate([dataset(data, pairs=None, pipeline=steps, skip_broken=True)[0]])
    assert [row.path for row in batch["broken"]] == [str(real)]
    assert [int(sample.gt_label) for sample in batch["data_samples"]] == [1]


def test_both_images_meet_the_same_draws_of_the_recipe(tmp_path, photo):
    for name in ("real", "fake"):
        write_png(tmp_path / "data/train" / name / "same.png", photo(160, 160))
    steps = load_config("sturdy_folder").train_dataloader.dataset.pipeline
    items = dataset(tmp_path, pairs=None, pipeline=steps)

    @given(st.integers(0, 2**32 - 2))
    def check(seed):
        (real, fake), (other, _) = (items[SeededIndex(0, s)] for s in (seed, seed + 1))
        assert real["inputs"].shape == (3, 112, 112)
        assert real["inputs"].equal(fake["inputs"])
        assert not real["inputs"].equal(other["inputs"])

    check()


def test_an_image_too_long_for_its_partners_jpeg_counts_as_broken(data):
    write_png(fake := data / "data/train/fake/b.png", np.zeros((64, 65501, 3), np.uint8))
    [row] = [s for s in dataset(data, pairs=None, skip_broken=True)[0] if not isinstance(s, dict)]
    assert (row.path, row.error) == (str(fake), "JPEG holds at most 65500 pixels a side")
