"""What every transform promises."""

import copy
import pickle

import numpy as np
import pytest
from mmcv.transforms import TransformBroadcaster
from mmengine.runner import set_random_seed

from mmsid.errors import InputError

RANDOM = {
    "RandomCrop": dict(size=48),
    "RandomFlip": {},
    "RandomRotation": {},
    "RandomRescale": {},
    "ColorJitter": dict(brightness=0.5, contrast=0.5, saturation=0.5),
    "RandomMask": {},
    "RandomJPEG": dict(prob=0.5),
    "RandomGaussianBlur": {},
}
EVERY = RANDOM | {"CenterCrop": dict(size=48)}
MOVING = ["CenterCrop", "RandomCrop", "RandomFlip", "RandomRotation", "RandomRescale"]


def outputs(transform, img, count=12):
    return [transform({"img": img})["img"].tobytes() for _ in range(count)]


@pytest.mark.parametrize("name", RANDOM)
def test_mmengines_seed_decides_the_draws(build, photo, name):
    transform, runs = build(name, **RANDOM[name]), []
    for seed in (1, 1, 2):
        set_random_seed(seed)
        runs.append(outputs(transform, photo(64, 80)))
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize("name", RANDOM)
@pytest.mark.parametrize("share", [True, False])
def test_a_draw_replays_on_a_pair(photo, name, share):
    pair = TransformBroadcaster(
        [dict(type=f"mmsid.{name}", **RANDOM[name])],
        mapping={"img": ["real", "fake"]},
        auto_remap=True,
        share_random_params=share,
    )
    results = [pair({"real": photo(64, 80), "fake": photo(64, 80)}) for _ in range(12)]
    assert all(np.array_equal(result["real"], result["fake"]) for result in results) == share
    assert len({result["real"].tobytes() for result in results}) > 1


@pytest.mark.parametrize("name", EVERY)
def test_any_view_gives_contiguous_uint8_and_is_left_alone(build, photo, name):
    transform = build(name, **EVERY[name])
    view = photo(67, 81)[:, ::-1, ::-1]  # As MMCV's flip and a change of channel order leave it.
    view.flags.writeable = False
    set_random_seed(1)
    expected = outputs(transform, view.copy())
    set_random_seed(1)
    assert outputs(transform, view) == expected
    for _ in range(12):
        img = transform({"img": view})["img"]
        assert img.dtype == np.uint8
        assert img is view or img.flags.c_contiguous


@pytest.mark.parametrize("name", EVERY)
def test_a_used_transform_can_be_sent_to_a_worker(build, photo, name):
    transform, runs = build(name, **EVERY[name]), []
    outputs(transform, photo(64, 64))
    for twin in (transform, pickle.loads(pickle.dumps(transform)), copy.deepcopy(transform)):
        set_random_seed(1)
        runs.append(outputs(twin, photo(64, 64)))
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("name", sorted(RANDOM.keys() - {"RandomCrop"}))
@pytest.mark.parametrize("prob", [0, 0.25, 1])
def test_prob_is_the_share_of_changed_images(build, name, prob):
    sure = {"RandomGaussianBlur": dict(sigma=1), "RandomMask": dict(patch_size=1)}.get(name, {})
    img = np.random.randint(1, 256, (24, 24, 3), np.uint8)
    found = outputs(build(name, **RANDOM[name] | sure | dict(prob=prob)), img, 600)
    changed = np.mean([output != img.tobytes() for output in found])
    assert changed == pytest.approx(prob, abs=0.06 if prob else 0)


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("key", ["gt_bboxes", "gt_masks", "gt_seg_map", "mask"])
def test_annotations_are_never_left_behind(build, photo, name, key):
    transform = build(name, **EVERY[name])
    for _ in range(5):  # Whether or not the draw skips the image.
        results = {"img": photo(64, 64), key: np.zeros((0, 4))}
        if name in MOVING:
            with pytest.raises(InputError, match=key):
                transform(results)
        else:
            assert key in transform(results)


@pytest.mark.parametrize("name", MOVING)
def test_img_shape_follows_the_image(build, photo, name):
    for _ in range(5):
        results = build(name, **EVERY[name])({"img": photo(64, 80), "img_shape": (64, 80)})
        assert results["img_shape"] == results["img"].shape[:2]


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize(
    "img", [np.zeros((8, 8, 3)), np.zeros((8, 8), np.uint8), np.zeros((3, 8, 8), np.uint8), [1]]
)
def test_only_hwc_uint8_is_taken(build, name, img):
    with pytest.raises(InputError, match=f"{name} takes a uint8 array"):
        build(name, **EVERY[name])({"img": img})


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("RandomCrop", "size", 0),
        ("CenterCrop", "size", (1, 2, 3)),
        ("CenterCrop", "size", 25.6),
        ("RandomFlip", "prob", 50),
        ("RandomRotation", "degrees", -5),
        ("RandomRescale", "scale", (2, 1)),
        ("ColorJitter", "contrast", -0.5),
        ("ColorJitter", "channel_order", "hsv"),
        ("RandomMask", "patch_size", 0),
        ("RandomMask", "max_ratio", 75),
        ("RandomJPEG", "quality", (70, 101)),
        ("RandomJPEG", "quality", (70.5, 90)),
        ("RandomGaussianBlur", "sigma", 0),
    ],
)
def test_a_bad_setting_is_named_on_construction(build, name, setting, value):
    with pytest.raises(InputError, match=f"{name}: {setting}"):
        build(name, **{setting: value})


@pytest.mark.parametrize("name", EVERY)
def test_the_repr_rebuilds_the_transform(build, name):
    transform = build(name, **EVERY[name])
    assert vars(eval(repr(transform), {name: type(transform)})) == vars(transform)
