import itertools
import json
import subprocess
import sys

import pytest

from mmsid.cli import main
from mmsid.datasets.videos.layouts import Request
from mmsid.datasets.videos.listing import list_videos
from mmsid.io.predictions import Prediction, write_predictions
from mmsid.io.row_files import open_rows
from tests import trees, video_trees
from tests.pictures import fill, picture, save

SCORES = "path,label,score\na.png,real,0.1\nb.png,real,0.7\nc.png,fake,0.6\nd.png,fake,0.9\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(SCORES)
    return tmp_path


def measured(*arguments):
    assert main(["evaluate", *arguments, "--out", "out/metrics.json"]) == 0
    with open("out/metrics.json") as file:
        return json.load(file)


def test_it_imports_no_torch_and_writes_a_report_beside_its_result(folder):
    (folder / "labels.csv").write_text(SCORES)
    arguments = ["evaluate", "a.csv", "--labels", "labels.csv", "--out", "mine.json"]
    command = [sys.executable, "-X", "importtime", "-m", "mmsid", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "mmengine"}
    assert "75.0" in done.stdout
    assert json.loads((folder / "mine.json").read_text())["all"]["auc"] == 75
    assert "a.csv" in (folder / "mine.html").read_text()


def test_a_tests_predictions_give_its_numbers_and_its_report_names_the_adaptation(folder, capsys):
    from types import SimpleNamespace as Fake

    from mmengine.config import Config

    from mmsid.engine.hooks.report import ReportHook
    from mmsid.evaluation import SIDMetric

    metric = SIDMetric()
    for i in range(90):
        about = {"video": f"-{i // 6}", "face": i % 2, "subset": ("B/*", "B/x", "B/y")[i // 30]}
        result = {"img_path": f"{i}.png", "gt_label": i >= 30, "pred_logit": (i * 7 % 11 - 5) / 3}
        (folder / f"{i}.png").symlink_to("face.png")
        metric.process(
            {"broken": [Prediction("", 1, "B/x", error="no", video="v")]}, [about | result]
        )
    metric.evaluate(90)
    runner = Fake(
        test_evaluator=Fake(metrics=[metric]),
        test_dataloader=Fake(dataset=Fake(data_root="../my/faces")),
        message_hub=Fake(get_info={"model": "m", "adaptation": "FAC (paper)"}.get),
        logger=Fake(info=print),
        model=Fake(data_preprocessor=None),
        cfg=Config({"lr": "<0.25>"}),
        **dict.fromkeys(("experiment_name", "log_dir", "work_dir"), "run"),
    )
    (folder / "run").mkdir()
    (folder / "run/stress.json").write_text('{"format": 1, "model": "m", "sweeps": [7]')
    save(folder / "face.png", picture(0))
    ReportHook(thumbnails=False).after_test_epoch(runner)
    assert "<img" not in (folder / "run/report.html").read_text()
    ReportHook().after_test_epoch(runner)
    page, tested = ((folder / "run" / name).read_text() for name in ("report.html", "metrics.json"))
    assert all("FAC (paper)" in text for text in (capsys.readouterr().out, page, tested))
    assert all(text in page for text in ("../my/faces", "Frames a video: 3.", "mmengine ", "<img"))
    assert all(text in page for text in ("&lt;0.25&gt;", "stress.json in this folder is left out"))
    again = measured("run/predictions.csv")
    assert {key: again[key] for key in metric.summary} == metric.summary


def test_without_logits_a_video_has_its_mean_score(folder):
    frames = "v,0,0.999999\nv,0,0.1\nv,0,0.1\n"
    (folder / "a.csv").write_text(f"video,label,score\n{frames}")
    assert measured("a.csv")["all"]["video_acc"] == 100


def test_two_files_give_a_paired_difference(folder, capsys):
    (folder / "b.csv").write_text(SCORES.replace("0.7", "0.2"))
    result = measured("a.csv", "b.csv")
    assert [run["predictions"] for run in result["runs"]] == ["a.csv", "b.csv"]
    assert result["difference"]["all"]["auc"] == 25
    assert "+25.0" in capsys.readouterr().out
    assert "+25.0" in (folder / "out/report.html").read_text()


def test_a_file_that_a_row_names_is_embedded_only_on_request(folder):
    save(folder / "b.png", picture(0))
    for options, pictures in (((), 0), (("--thumbnails",), 1)):
        assert [mistake["path"] for mistake in measured("a.csv", *options)["mistakes"]] == ["b.png"]
        assert (folder / "out/report.html").read_text().count("<img") == pictures


def test_the_report_shows_the_audit_of_the_files_that_were_scored(folder):
    fill(folder / "data/test/real", range(5), suffix=".jpg")
    fill(folder / "data/test/fake", range(5, 10))
    main(["audit", "data", "--out", "out/audit.json"])
    measured("a.csv")
    assert "Audit of" not in (folder / "out/report.html").read_text()
    rows = "data/test/real/0.jpg,0,0.1\ndata/test/fake/5.png,1,0.9"
    (folder / "a.csv").write_text(f"path,label,score\n{rows}")
    measured("a.csv")
    page = (folder / "out/report.html").read_text()
    assert all(text in page for text in ("Audit of data", "JPEG 100%", "AUC of 100.0"))


def test_labels_come_from_a_folder_that_has_moved(folder):
    root = trees.plain(folder / "data")
    _, *files = sorted(root.glob("test/**/*.png"))
    rows = [
        Prediction(f"/old/{file.relative_to(root)}", 0, "", 1 if "fake" in file.parts else -1)
        for file in files
    ]
    write_predictions("a.csv", rows, "m")
    result = measured("a.csv", "--labels", "data")
    assert (result["all"]["acc"], result["all"]["auc"]) == (100, 100)
    assert result["notes"] == ["Files in data that have no prediction: 1."]


def test_labels_come_from_the_folders_of_videos(folder):
    scores = {"data/real/1.mp4": 0.2, "data/fake/swap/1.mp4": 0.9, "data/fake/lips/1.mp4": 0.1}
    for name in scores:
        (folder / name).parent.mkdir(parents=True)
        (folder / name).touch()
    lines = [json.dumps({"path": name, "video": name, "score": x}) for name, x in scores.items()]
    (folder / "a.jsonl").write_text("\n".join(lines))
    subsets = measured("a.jsonl", "--labels", "data")["subsets"]
    assert {name: entry["video_auc"] for name, entry in subsets.items()} == {"lips": 0, "swap": 100}


@pytest.mark.parametrize("write", [video_trees.raw, video_trees.crops])
def test_videos_are_labelled_by_the_datasets_rules(folder, write):
    rows = ["path,score"]
    for topic, (kind, score) in itertools.product(("nature", "city"), (("real", 0), ("fake", 1))):
        write(folder / "data" / topic / kind / "a")
        rows.append(f"data/{topic}/{kind}/a.mp4,{score}")
    (folder / "a.csv").write_text("\n".join(rows))
    subsets = measured("a.csv", "--labels", "data")["subsets"]
    assert {name: entry["acc"] for name, entry in subsets.items()} == {"nature": 100, "city": 100}


def test_labels_come_from_several_video_benchmarks(folder):
    entries, _ = list_videos(str(video_trees.paper(folder / "faces")), Request("test"), None)
    rows = "".join(f"{each.folder}/0.png,{each.id},{each.label}\n" for each in entries)
    (folder / "a.csv").write_text(f"path,video,score\n{rows}")
    benchmarks = measured("a.csv", "--labels", "faces")["benchmarks"]
    assert [entry["video_acc"] for entry in benchmarks.values()] == [100] * 4


def test_two_runs_of_detect_pair_up_whichever_face_decided(folder, capsys):
    (folder / "labels.csv").write_text("path,label\n1.mp4,real\n2.mp4,fake")
    for face, name in enumerate(("x.csv", "y.jsonl")):
        with open_rows(folder / name) as writer:
            writer.start()
            for video, logit in (("1.mp4", 0.5), ("2.mp4", face)):
                writer.write({"path": video, "video": video, "face": face, "logit": logit})
    result = measured("x.csv", "y.jsonl", "--labels", "labels.csv")
    assert result["difference"]["all"]["video_auc"] == 100
    assert "not single frames" in capsys.readouterr().out


def test_labels_come_from_a_video_benchmarks_crops(folder):
    scores = {"Celeb-real/id0_0000.mp4": 0.2, "Celeb-synthesis/id0_id1_0000.mp4": 0.9}
    for name in scores:
        (folder / "faces" / name).mkdir(parents=True)
    listed = "1 {}\n0 {}\n".format(*scores)
    (folder / "faces/List_of_testing_videos.txt").write_text(listed)
    rows = "".join(f"videos/{name},videos/{name},{x}\n" for name, x in scores.items())
    (folder / "a.csv").write_text(f"path,video,score\n{rows}")
    assert measured("a.csv", "--labels", "faces")["benchmarks"]["Celeb-DF"]["video_acc"] == 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("none.csv", "No such file"),
        ("a.csv --out a.csv", "ends in .json"),
        ("a.csv --out link.json", "would overwrite the input a.csv"),
        ("x.html --out x.json", "would overwrite the input x.html"),
        ("a.csv --thumbnails", "Give --out too"),
        ("a.csv short.csv", "Only in a.csv: d.png (fake)"),
        ("a.csv --labels none", "none does not exist"),
        ("a.csv --labels short.csv", "gives no label to d.png"),
        ("deep.csv --labels a.csv", "x/a.png and y/a.png both match a.png"),
    ],
)
def test_a_wrong_call_gets_one_message_and_changes_nothing(folder, capsys, arguments, message):
    (folder / "link.json").symlink_to("a.csv")
    (folder / "x.html").write_text(SCORES)
    (folder / "short.csv").write_text(SCORES.partition("d.png")[0])
    (folder / "deep.csv").write_text("path,score\nx/a.png,0\ny/a.png,1\n")
    assert main(["evaluate", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert (folder / "a.csv").read_text() == (folder / "x.html").read_text() == SCORES


def test_the_function_is_not_hidden_by_its_module():
    from mmsid.apis.evaluate import evaluate as defined

    import mmsid.apis  # isort: skip

    assert mmsid.apis.evaluate is defined
    assert defined("a.csv")["all"]["acc"] == 75
