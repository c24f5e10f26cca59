"""Every command, on damaged images, videos, tables and checkpoints, under caps on time and memory.

A copy is ``refused``, gives the ``same`` result as the whole file, or is ``unseen``: read with
another result, which only a format that cannot show that damage may cause.
"""

import json
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from mmsid import InputError, apis
from mmsid.engine import plain_data
from mmsid.engine.checkpoint import Checkpoint
from mmsid.io.images import decode
from tests import face_runs, runs, trees, video_trees
from tests.faces import videos
from tests.faults import damage, damaged_images, damaged_videos

pytestmark = pytest.mark.filterwarnings("ignore")
EACH = 30 if damage.FULL else 1
LOOSE = ("--fpr", 0.9, "--miss", 0.9, "--confidence", 0.5)


def stand_ins(hub=None):
    """Coloured squares are faces, and a tiny transformer is the hub's."""
    import huggingface_hub

    import mmsid.faces

    mmsid.faces.build_detector = lambda **_: videos.Squares()
    huggingface_hub.hf_hub_download = lambda *_, **__: hub


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return trees.plain(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    apis.train(
        runs.tiny(data, work := tmp_path_factory.mktemp("work"), {"train_cfg.max_epochs": 1})
    )
    return work / "epoch_1.pth"


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    return video_trees.plain(tmp_path_factory.mktemp("crops"))


@pytest.fixture(scope="module")
def face_model(crops, tmp_path_factory):
    apis.train(face_runs.tiny(crops, work := tmp_path_factory.mktemp("work"), face_runs.NO_FAC))
    return work / "best.pth"


def lay_out(folder, source, each):
    """Write each format's whole file and its copies. Return each copy's kind and its original."""
    folder.mkdir(parents=True, exist_ok=True)
    found = {}
    for ending in source.FORMATS:
        (folder / f"whole.{ending}").write_bytes(source.whole(ending))
        for number, (kind, content, shows) in enumerate(source.copies(ending, each)):
            if damage.FULL or (kind != "other" and number % 2 == len(ending) % 2) or number == 9:
                (folder / (name := f"copy{number}.{ending}")).write_bytes(content)
                found[name] = kind, shows, f"whole.{ending}"
    return found


def judge(command, files, copies, results):
    """``results`` holds what the command made of each file that it did not refuse."""
    outcomes = []
    for name, (kind, shows, whole) in copies.items():
        end = "refused"
        if name in results:
            end = "same" if np.allclose(results[name], results[whole], atol=1e-4) else "unseen"
        assert whole in results
        assert not (shows and end == "unseen"), (command, name, kind)
        outcomes.append((kind, end))
    damage.tally(command, files, outcomes)


def logits(path):
    return {Path(name).name: logit for name, logit in runs.logits(path).items()}


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """Training data whose reals hold the copies, and the pixel sums of those that decode."""
    root = trees.plain(tmp_path_factory.mktemp("images"))
    copies = lay_out(root / "train/real", damaged_images, 3 if damage.FULL else 1)
    sums = {}
    for path in (root / "train/real").iterdir():
        try:
            sums[path.name] = decode(path)[0].sum()
        except InputError:
            continue
    return root, copies, sums


def assert_left_out(command, images, named):
    """The command leaves out the copies that do not decode, and no others."""
    _, copies, sums = images
    assert {Path(path).name for path in named} == copies.keys() - sums.keys()
    judge(command, "images", copies, sums)


def test_images_in_the_commands_that_score(images, model, face_model, tmp_path):
    root, copies, _ = images
    shutil.copytree(root / "train", tmp_path / "data/test")
    reals = root / "train/real"
    jobs = {
        "detect": [reals, "--model", model, "--out", tmp_path / "detect.csv"],
        "detect (faces)": [reals, "--model", face_model, "--out", tmp_path / "detect (faces).csv"],
        "test": [
            *("safe_folder", model, "--out", tmp_path / "test.csv"),
            *runs.tiny_arguments(tmp_path / "data", tmp_path, {"test_dataloader.batch_size": 16}),
        ],
    }
    damage.run_each([[name.split()[0], *job] for name, job in jobs.items()], stand_ins)
    for name in jobs:
        assert copies.keys() <= {Path(r["path"]).name for r in runs.rows(tmp_path / f"{name}.csv")}
        judge(name, "images", copies, logits(tmp_path / f"{name}.csv"))


def test_images_in_the_commands_that_summarise(images, model, tmp_path):
    root, out = images[0], tmp_path
    train = {"train_cfg.max_epochs": 1, "train_dataloader.batch_size": 16}
    jobs = [
        ["train", "safe_folder", *runs.tiny_arguments(root, out / "train", train)],
        ["audit", root / "train", "--out", out / "audit.json", "--workers", 1],
        ["stress", model, root / "train", "--out", out, "--sweeps", "jpeg", "--limit", 9999],
        ["explain", root / "train/real", "--model", model, "--out", out, "--limit", 9999],
        ["faces", root / "train/real", "--out", out / "faces", "--detector", videos.SQUARES],
        ["calibrate", model, root / "train", "--out", out / "a.pth", "--reals-only", *LOOSE[:2]],
    ]
    ends = damage.run_each([job for job in jobs if damage.FULL or job[0] != "explain"])
    assert_left_out("train", images, [r["path"] for r in runs.rows(out / "train/broken_train.csv")])
    for name in ("audit", "stress", "explain")[: 3 if damage.FULL else 2]:
        broken = json.loads((out / f"{name}.json").read_text())["broken"]
        assert_left_out(name, images, [file["path"] for file in broken])
    failed = [r for r in runs.rows(out / "faces/manifest.csv") if r["error"]]
    assert_left_out("faces", images, [r["video"] for r in failed if "no face" not in r["error"]])
    _, copies, sums = images
    assert (out / "a.pth").exists(), ends[-1]
    assert re.search(rf"\b{len(copies.keys() - sums.keys())}\b", ends[-1].out + ends[-1].err)
    judge("calibrate", "images", copies, sums)


@pytest.mark.skipif(not damage.FULL, reason="it trains a transformer; set MMSID_FULL_FAULTS=1")
def test_images_in_synthesize_and_retrain(images, tmp_path):
    import timm
    from diffusers import AutoencoderKL
    from safetensors.torch import save_file

    from tests.sturdy.test_retrain import OPTIONS

    root, copies, sums = images
    shutil.copytree(root / "train/real", tmp_path / "data/train/real")
    trees.folders(tmp_path / "data", "train/fake", "val/real", "val/fake", count=24)
    torch.manual_seed(0)
    vae = AutoencoderKL(block_out_channels=(4,), norm_num_groups=2, mid_block_add_attention=False)
    vae.save_pretrained(tmp_path / "vae")
    vit = timm.create_model("test_vit", img_size=64, num_classes=0)
    save_file(vit.state_dict(), hub := tmp_path / "hub.safetensors")
    shared = "--autoencoder", tmp_path / "vae", "--size", 64
    retrain = "retrain", tmp_path / "data", "--work-dir", tmp_path / "retrain", "--folds", 2
    jobs = [
        ["synthesize", root / "train/real", "--out", tmp_path / "synthesize", *shared],
        [*retrain, *shared, "--cfg-options", *OPTIONS],
    ]
    ends = damage.run_each(jobs, partial(stand_ins, hub))
    assert (tmp_path / "retrain/sturdy.safetensors").exists(), ends[1]
    for name in ("synthesize", "retrain"):
        made = {path.stem for path in (tmp_path / name).rglob("*.*.png")}
        assert not made & (copies.keys() - sums.keys())
        judge(name, "images", copies, {n: sums[n] for n in sums if n in made})


def test_videos(face_model, tmp_path):
    copies = lay_out(folder := tmp_path / "videos", damaged_videos, 4 if damage.FULL else 1)
    faces = "--detector", videos.SQUARES, "--frames", 8, "--size", 64, "--workers", 1
    jobs = [
        ["faces", folder, "--out", tmp_path / "crops", *faces],
        ["detect", folder, "--model", face_model, "--out", tmp_path / "detect.csv"],
    ]
    damage.run_each(jobs, stand_ins)
    assert copies.keys() <= {Path(r["path"]).name for r in runs.rows(tmp_path / "detect.csv")}
    judge("detect", "videos", copies, logits(tmp_path / "detect.csv"))
    sums = {}
    for row in runs.rows(tmp_path / "crops/manifest.csv"):
        if not row["error"]:
            crop = (tmp_path / "crops" / row["path"]).read_bytes()
            sums[row["video"]] = sums.get(row["video"], 0) + hash(crop) % 1000
    judge("faces", "videos", copies, sums)


def run_on_copies(command, files, whole, name, job, result, folder, exact=(), each=EACH):
    """Run ``job(copy, out)`` on a whole file and its copies, and compare each ``result(out)``.

    Args:
        exact: The kinds of damage that must not change the result.
    """
    copies, jobs = [("whole", whole), *damage.copies(whole, each)], []
    if not damage.FULL:
        copies = [*copies[:-6], copies[-4]]
    for number, (_, content) in enumerate(copies):
        (path := folder / str(number) / name).parent.mkdir(parents=True)
        path.write_bytes(content)
        jobs.append([command, *job(path, folder / str(number) / "out")])
    ends, outcomes = damage.run_each(jobs, stand_ins), []
    assert ends[0].status == 0, ends[0]
    expected = result(folder / "0/out")
    assert expected
    for number, (kind, _) in list(enumerate(copies))[1:]:
        try:
            found = result(folder / str(number) / "out")
            end = "same" if found == expected else "unseen" if found else "refused"
        except FileNotFoundError:
            end = "refused"
            assert ends[number].status, ends[number]
        assert end != "unseen" or kind not in (*exact, "other"), (number, kind, ends[number])
        outcomes.append((kind, end))
    damage.tally(command, files, outcomes)
    shutil.rmtree(folder)


def weights(path):
    path.stat()
    return plain_data.digest(Checkpoint.read(path).weights)


def summary(path, *keys):
    content = json.loads(path.read_text())
    return [content[key] for key in keys]


def stressed(out):
    """Without the intervals, which are seeded by the name of the data's folder."""
    (sweep,), real, fake = summary(out / "stress.json", "sweeps", "real", "fake")
    return real, fake, [point["mean"] for point in sweep["points"]]


def model_jobs(data):
    """For each command, its arguments by checkpoint and output, and what to compare."""
    two = {"train_cfg.max_epochs": 2}
    return {
        "detect": (
            lambda m, out: [data / "test", "--model", m, "--out", f"{out}.csv"],
            lambda out: runs.logits(f"{out}.csv"),
        ),
        "test": (
            lambda m, out: ["safe_folder", m, *runs.tiny_arguments(data, out)],
            lambda out: runs.logits(out / "predictions.csv"),
        ),
        "calibrate": (
            lambda m, out: [m, data / "val", "--out", f"{out}.pth", "--reals-only", *LOOSE[:2]],
            lambda out: weights(out.with_suffix(".pth")),
        ),
        "stress": (
            lambda m, out: [m, data / "test", "--out", out, "--sweeps", "jpeg"],
            stressed,
        ),
        "explain": (
            lambda m, out: [data / "test/real/0.png", "--model", m, "--out", out],
            lambda out: [file["score"] for file in summary(out / "explain.json", "files")[0]],
        ),
        "export": (
            lambda m, out: [m, "--out", f"{out}.onnx"],
            lambda out: out.with_suffix(".onnx").stat().st_size,
        ),
        "train": (
            lambda m, out: ["safe_folder", "--resume", m, *runs.tiny_arguments(data, out, two)],
            lambda out: weights(out / "epoch_2.pth"),
        ),
    }


_RUNS = [
    *(("ours.pth", name) for name in ("detect", "train")),
    *((layout, "detect") for layout in ("authors.pth", "ours.safetensors")),
]
_MORE = [("ours.pth", name) for name in ("test", "calibrate", "stress", "explain", "export")]


@pytest.mark.parametrize(("layout", "command"), _RUNS + _MORE if damage.FULL else _RUNS)
def test_checkpoints(layout, command, model, authors_safe, data, tmp_path):
    source = authors_safe if layout == "authors.pth" else tmp_path / layout
    if layout != "authors.pth":
        content = plain_data.load(model)
        kept = content if command == "train" else {k: content[k] for k in ("meta", "state_dict")}
        plain_data.save(kept, source)
    kinds = [harm.__name__ for harm in damage.RANDOM] + ["crlf"]
    job, result = model_jobs(data)[command]
    whole = source.read_bytes()
    run_on_copies(command, layout, whole, layout, job, result, tmp_path / "copies", kinds)


@pytest.mark.parametrize("name", ["predictions.csv", "predictions.jsonl"])
def test_predictions(name, model, data, tmp_path):
    damage.run_each([["detect", data / "test", "--model", model, "--out", tmp_path / name]])
    run_on_copies(
        *("evaluate", name, (tmp_path / name).read_bytes(), name),
        lambda path, out: [path, "--labels", data / "test", "--out", f"{out}.json"],
        lambda out: summary(out.with_suffix(".json"), "subsets"),
        tmp_path / "copies",
        exact=("zeroed", "zero_tail", "crlf"),
    )


@pytest.mark.parametrize("command", ["test", "audit", "stress", "train"][: 4 if damage.FULL else 1])
def test_manifests(command, model, data, tmp_path):
    rows = [f"{png},{png.parent.name},{png.parts[-3]}\n" for png in sorted(data.rglob("*.png"))]
    one = {"train_cfg.max_epochs": 1}
    job, result = {
        "test": (
            lambda path, out: ["safe_folder", model, *runs.tiny_arguments(path, out)],
            lambda out: runs.logits(out / "predictions.csv"),
        ),
        "audit": (
            lambda path, out: [path, "--out", f"{out}.json", "--workers", 1],
            lambda out: summary(out.with_suffix(".json"), "splits"),
        ),
        "stress": (
            lambda path, out: [model, path, "--out", out, "--sweeps", "jpeg"],
            stressed,
        ),
        "train": (
            lambda path, out: ["safe_folder", *runs.tiny_arguments(path, out, one)],
            lambda out: weights(out / "epoch_1.pth"),
        ),
    }[command]
    whole = "".join(["path,label,split\n", *rows]).encode()
    exact = "zeroed", "zero_tail", "crlf"
    run_on_copies(command, "manifests", whole, "a.csv", job, result, tmp_path / "copies", exact)


@pytest.mark.parametrize(
    ("build", "name", "exact"),
    [
        (video_trees.plain, "test/real/0.mp4/faces.json", ("cut", "zeroed", "zero_tail", "crlf")),
        (video_trees.celeb_df, "List_of_testing_videos.txt", ("zeroed", "zero_tail", "crlf")),
        (video_trees.ffpp, "splits/test.json", ("cut", "zeroed", "zero_tail", "crlf")),
        (video_trees.dfdc_part, "metadata.json", ("cut", "zeroed", "zero_tail", "crlf")),
    ][: 4 if damage.FULL else 1],
)
def test_the_files_beside_face_crops(build, name, exact, face_model, tmp_path):
    build(tree := tmp_path / "tree")

    def job(path, out):
        root = shutil.copytree(tree, out.parent / "data")
        shutil.copy(path, root / name)
        face_runs.tiny(root, out, face_runs.NO_FAC).dump(config := out.parent / "config.py")
        return [config, face_model]

    def result(out):
        rows = runs.rows(out / "predictions.csv")
        if any(row["error"] for row in rows):  # The video has a row that says why.
            return None
        return [(row["video"].rpartition("/")[2], row["label"], row["logit"]) for row in rows]

    whole = (tree / name).read_bytes()
    run_on_copies("test", Path(name).name, whole, "copy", job, result, tmp_path / "copies", exact)
