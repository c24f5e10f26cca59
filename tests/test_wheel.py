"""The built wheel, away from the checkout. It borrows this environment's dependencies."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.runs import CHECKOUT, rows


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Run Python with the wheel's copy of the package first on its path."""
    top = tmp_path_factory.mktemp("wheel")
    skipped = shutil.ignore_patterns(
        ".*", "*.egg-info", "__pycache__", "build", "data", "work_dirs"
    )
    source = shutil.copytree(CHECKOUT, top / "source", ignore=skipped)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", top / "site", source], check=True)
    shutil.rmtree(source)

    def python(*arguments, cwd):
        env = {**os.environ, "PYTHONPATH": str(top / "site")}
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return top / "site", python


def test_another_project_inherits_our_configs(installed, tmp_path):
    site, python = installed
    (tmp_path / "mine.py").write_text(
        "_base_ = [__import__('mmsid').config_path('safe_progan4')]\n"
        "where = __import__('mmsid').config_path('safe_progan4')\n"
    )
    script = "import mmengine; c = mmengine.Config.fromfile('mine.py'); print(c.where, c.model)"
    out = python("-c", script, cwd=tmp_path)
    assert out.startswith(str(site / "mmsid/configs"))
    assert "mmsid.SAFEResNet" in out


def test_the_demo_trains_tests_and_says_what_it_shows(installed, tmp_path):
    site, python = installed
    (tmp_path / "work_dirs/demo").mkdir(parents=True)
    out = python(site / "bin/mmsid", "demo", cwd=tmp_path)
    work = tmp_path / "work_dirs/demo_2"
    assert not list((tmp_path / "work_dirs/demo").iterdir())
    for text in (out, (work / "report.html").read_text()):
        assert "shows the workflow, not a detector" in text
    *_, last = out.splitlines()
    assert last.endswith(("real", "fake", "unsure")) or "Cannot fetch the backbone" in last
    assert "non-commercial" in (site / "mmsid/weights/README.md").read_text()
    counts = json.loads((work / "metrics.json").read_text())["all"]
    assert (counts["real"], counts["fake"]) == (8, 8)
    assert all(row["path"].startswith(str(site)) for row in rows(work / "predictions.csv"))


def test_the_sample_is_small_and_split_by_photograph(installed):
    files = list((installed[0] / "mmsid/sample").rglob("*.webp"))
    assert 0 < sum(file.stat().st_size for file in files) < 4_000_000
    splits = {}
    for file in files:
        split = file.relative_to(installed[0] / "mmsid/sample").parts[0]
        splits.setdefault(file.stem.rsplit("_", 2)[0], set()).add(split)
    assert {len(names) for names in splits.values()} == {1}
