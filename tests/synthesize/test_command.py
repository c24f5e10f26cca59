import json
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from diffusers import AutoencoderKL
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mmsid import InputError, apis
from mmsid.cli import main
from mmsid.io.pairs import compression_of, list_pairs
from mmsid.models import autoencoders
from tests.pictures import picture, save
from tests.plain_round_trip import plain_round_trip

module = import_module("mmsid.apis.synthesize")
NAMES = ["a.jpg.png", "a.png.png", "trip/b.webp.png"]


@pytest.fixture(autouse=True)
def folder_of_reals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("reals/a.jpg"), picture(0, 100, 140), quality=70)
    save(Path("reals/a.png"), picture(1, 70, 90))
    save(Path("reals/trip/b.webp"), picture(2))


def run(*makers, reals="reals", out="out", size=64, device="cpu"):
    options = [f"--autoencoder={maker}" for maker in makers]
    return main(["synthesize", reals, "--out", out, f"--size={size}", "--device", device, *options])


def pixels(path):
    with Image.open(path) as image:
        return np.array(image)


def files(folder="out"):
    """A file that is written again, even with the same bytes, has another inode."""
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path): (path.stat().st_ino, path.read_bytes()) for path in found}


def assert_aligned(count, *makers):
    models = {maker.name: AutoencoderKL.from_pretrained(maker) for maker in makers}
    pairs = [(real, fake) for real, fakes in list_pairs(Path("out")) for fake in fakes]
    assert len(pairs) == count
    for real, fake in pairs:
        expected = plain_round_trip(models[Path(fake).parts[2]], pixels(real))
        np.testing.assert_allclose(pixels(fake), expected, atol=1)


def test_each_real_goes_through_each_autoencoder(one, two, capsys):
    assert run(one, f"{two}/") == 0
    assert capsys.readouterr().out == "Inputs: 3 (0 failed, 0 done earlier)\nNew fakes: 6, in out\n"
    folders = ("real", "fake/one", "fake/two")
    assert set(files()) == {f"out/{folder}/{name}" for folder in folders for name in NAMES}
    np.testing.assert_array_equal(pixels("out/real/a.jpg.png"), pixels("reals/a.jpg")[16:80, 32:96])
    with Image.open("reals/a.jpg") as source, Image.open("out/real/a.jpg.png") as crop:
        tables = list(source.quantization.values())
        assert json.loads(crop.info["mmsid"]) == {"format": 1, "jpeg": [tables, 2]}
    assert compression_of("out/real/a.png.png") is None
    assert_aligned(6, one, two)


def test_batches_hold_crops_of_one_size(one, monkeypatch):
    monkeypatch.setitem(module._PIXELS_A_PASS, "cpu", 4 * 80**2)
    batch, sizes, seen = autoencoders.RoundTrip.batch, [], []
    monkeypatch.setattr(
        autoencoders.RoundTrip, "batch", lambda trip, x: sizes.append(len(x)) or batch(trip, x)
    )
    options = {"size": 80, "device": "cpu", "progress": lambda *done: seen.append(done)}
    summary = apis.synthesize("reals", "out", autoencoders=one, **options)
    assert (summary.fakes, sizes, seen[-1]) == (3, [2, 1], (3, 3))
    assert seen == sorted(seen)
    assert_aligned(3, one)


def test_inputs_that_cannot_be_used_are_named_and_passed_over(one, capsys):
    Path("reals/cut.jpg").write_bytes(Path("reals/a.jpg").read_bytes()[:900])
    Path("reals/clip.mp4").write_bytes(b"video")
    Path("reals/notes.txt").write_text("no input")
    save(Path("reals/small.png"), picture(0, 20, 20))
    save(Path(f"reals/{'n' * 250}.png"), picture(0))
    assert run(one) == 1
    out, err = capsys.readouterr()
    assert "Inputs: 7 (4 failed" in out
    for text in ("cut.jpg: ", "truncated", "clip.mp4: it is a video", "20x20", "too long"):
        assert text in err
    assert len(files()) == 6


def test_a_size_that_an_autoencoder_cannot_take_fails_alone(tmp_path, save_autoencoder, capsys):
    by_32 = save_autoencoder(tmp_path / "by_32", levels=6)
    assert run(by_32, size=96) == 1
    assert "failed on a 80x64 image" in capsys.readouterr().err
    assert_aligned(2, by_32)


def test_a_rerun_loads_and_writes_only_what_is_missing(one, two, monkeypatch):
    Path("reals/empty.png").touch()
    assert run(one) == 1
    before, load, loaded = files(), autoencoders.load_autoencoder, []
    monkeypatch.setattr(autoencoders, "load_autoencoder", lambda x: loaded.append(x) or load(x))
    assert apis.synthesize("reals", "out", autoencoders=[one], size=64).resumed == 3
    assert (loaded, files()) == ([], before)
    assert run(one, two) == 1
    assert loaded == [str(two)]
    assert files().items() > before.items()
    assert_aligned(6, one, two)


@pytest.mark.parametrize("writes", range(3))
def test_a_run_that_is_stopped_leaves_true_pairs_and_goes_on(one, two, monkeypatch, writes):
    assert run(one, two) == 0
    save(Path("reals/a.jpg"), picture(9))
    Path("out/real/a.jpg.png").unlink()
    write, left = module.write_png, iter(range(writes))

    def write_until_stopped(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        write(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(module, "write_png", write_until_stopped)
        assert run(one, two) == 130
    assert_aligned(4 + (writes == 2), one, two)
    assert run(one, two) == 0
    assert_aligned(6, one, two)


def test_another_size_or_a_changed_image_leaves_the_stored_pairs(one, two, capsys):
    assert run(one) == 0
    before = files()
    assert run(one, two, size=80) == 1
    assert capsys.readouterr().err.count("another --size") == 3
    save(Path("reals/a.png"), picture(9, 70, 90))
    assert run(one) == 1
    assert "Delete that crop" in capsys.readouterr().err
    assert files() == before

    Path("out/real/a.png.png").unlink()
    assert run(two) == 0
    assert "Removed out/fake/one/a.png.png" in capsys.readouterr().err
    assert_aligned(5, one, two)


@pytest.mark.parametrize("folder", ["real", "fake/one", "fake/other"])
def test_a_users_file_is_left_alone(one, capsys, folder):
    theirs = save(Path("out", folder, "a.jpg.png"), picture(7))
    before = files()
    assert run(one) == 1
    assert f"{theirs} exists, and this command did not write it" in capsys.readouterr().err
    assert files().items() > before.items()
    assert_aligned(2, one)


def test_a_damaged_crop_is_named_and_a_later_format_is_refused(one, capsys):
    assert run(one) == 0
    crop = Path("out/real/a.jpg.png")
    crop.write_bytes(crop.read_bytes()[:2000])
    assert run(one) == 1
    assert f"{crop} is damaged" in capsys.readouterr().err
    (text := PngInfo()).add_text("mmsid", '{"format": 2}')
    save(crop, picture(0), pnginfo=text)
    assert run(one) == 2
    assert "Upgrade mmsid" in capsys.readouterr().err


@pytest.mark.parametrize(("reals", "out"), [("reals", "reals/out"), (".", "out"), ("reals", ".")])
def test_the_output_is_never_input(one, reals, out):
    assert run(one, reals=reals, out=out) == 0
    before = files(".")
    assert run(one, reals=reals, out=out) == 0
    assert files(".") == before
    assert len(list_pairs(Path(out))) == 3


@pytest.mark.parametrize(
    ("folders", "status"),
    [
        (["train/0_real", "train/1_fake"], 2),
        (["Fakes/gan"], 2),
        (["val/nature", "val/ai"], 2),
        (["dalle2", "firefly"], 2),
        (["insects/firefly", "nature", "work/ai"], 0),
    ],
)
def test_a_labelled_tree_is_refused_and_a_like_name_is_not(one, capsys, folders, status):
    for folder in folders:
        shutil.copytree("reals/trip", Path("reals", folder))
    assert run(one) == status
    assert ("holds fakes" in capsys.readouterr().err) == bool(status) != Path("out").exists()


def test_an_autoencoder_or_device_that_fails_leaves_nothing(one, capsys):
    Path("empty").mkdir()
    assert run(one, "empty") == 2
    assert "Cannot load the autoencoder empty" in capsys.readouterr().err
    assert run(one, device="cuda:99") == 2
    assert "Cannot use the device cuda:99" in capsys.readouterr().err
    assert not Path("out").exists()


def test_wrong_calls_are_refused_before_the_slow_imports():
    Path("empty").mkdir()
    shutil.copytree("reals", "data/real")
    shutil.copytree("reals", "data/fake")
    calls = {
        "none --out out": "no folder none",
        "empty --out out": "no images",
        "data --out out": "holds fakes",
        "data/fake --out out": "holds fakes",
        "reals --out reals": "among the reals",
        "data/real --out data": "among the reals",
        "reals --out reals/a.jpg": "not a folder",
        "reals --out out --size 63": "64 or more",
        "reals --out out --device gpu": "not gpu",
        "reals --out out --autoencoder ./none": "takes a folder",
        "reals --out out --autoencoder reals/a.jpg": "takes a folder",
        "reals --out out --autoencoder data/real --autoencoder data/real/": "both write",
        "reals --out out --autoencoder data/real/trip --autoencoder reals/trip": "both write",
    }
    script = (
        "import sys; from mmsid.cli import main\n"
        "print({main(['synthesize', *call.split()]) for call in sys.argv[1:]})\n"
        "print({'torch', 'diffusers', 'mmengine'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, *calls], capture_output=True, text=True)
    assert done.stdout == "{2}\nset()\n"
    for message, line in zip(calls.values(), done.stderr.splitlines(), strict=True):
        assert message in line
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["/a.png", "../a.png"])
def test_a_chosen_file_cannot_lead_out_of_the_folders(tmp_path, name):
    with pytest.raises(InputError, match="not relative paths below"):
        apis.synthesize(tmp_path, tmp_path / "out", only=[Path(name)])
