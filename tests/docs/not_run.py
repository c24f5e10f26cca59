"""The documented commands that no test can run, each with the reason and the nearest real check."""

import re
import subprocess
import tomllib
from pathlib import Path

from tests import video_trees
from tests.runs import CHECKOUT


def make(*targets):
    """They install, or run this suite. Make must know how."""
    subprocess.run(["make", "-n", *targets], cwd=CHECKOUT, check=True, capture_output=True)


def pip(*words):
    """It needs an index; tests/test_wheel.py installs the wheel. The extras must exist."""
    *options, target = words
    assert options[0] == "install"
    assert set(options[1:]) <= {"-e", "--no-deps"}
    assert re.fullmatch(r"\.(\[.*\])?|git\+URL|setuptools<\d+", target), "mmsid is on no index."
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = set(project["optional-dependencies"])
    assert set(re.findall(r"(?<=[\[,])\w+", target)) <= extras, target


def apt_get(verb, *packages):
    """It needs root and a mirror. CI must install the same."""
    assert f"apt-get {verb} -qy {' '.join(packages)}\n" in (CHECKOUT / ".ci/run").read_text()


def git(*words):
    """It needs GitHub. A folder in that repository's layout stands in."""
    assert words == ("clone", "https://github.com/ondyari/FaceForensics")
    video_trees.ffpp(Path("FaceForensics/dataset"), write=lambda video: None)


def pytest(*words):
    """They are part of this suite. The files, or tests with the mark, must exist."""
    if words[:1] == ("-m",):
        assert f'"{words[1]}: ' in (CHECKOUT / "tests/conftest.py").read_text()
    else:
        assert all((CHECKOUT / word).exists() for word in words)


def pre_commit(verb):
    """It would change the checkout's hooks. Its config must exist."""
    assert verb == "install"
    assert (CHECKOUT / ".pre-commit-config.yaml").is_file()


def benchmark(*words):
    """They take minutes, and have their own tests. The parts and options must exist."""
    from benchmarks.__main__ import parse

    try:
        parse(words)
    except SystemExit:
        raise AssertionError(f"The benchmarks do not take {words}.") from None


PROGRAMS = {
    "make": make,
    "pip": pip,
    "apt-get": apt_get,
    "git": git,
    "pytest": pytest,
    "pre-commit": pre_commit,
}
