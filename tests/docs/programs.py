"""Run a documented program, and check its status and what it promises to write."""

import contextlib
import os
import runpy
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from torch.distributed.run import parse_args as parse_torchrun

from mmsid import cli
from tests.docs import not_run

NAMES = ("mmsid", "python", "torchrun", "srun", *not_run.PROGRAMS)
# A command's folder, which --work-dir or --out may replace, and the files that it writes there.
WRITES = {
    "demo": ("work_dirs/demo", "report.html"),
    "train": ("work_dirs/{config}", "best.pth"),
    "test": ("work_dirs/{config}", "metrics.json", "predictions.csv", "report.html"),
    "retrain": ("work_dirs/sturdy", "sturdy.safetensors"),
    "stress": ("work_dirs/stress", "stress.json", "*.html"),
    "explain": ("work_dirs/explain", "explain.json", "*.explain.png"),
    "faces": ("", "manifest.csv", "**/face0_*.png"),
    "synthesize": ("", "fake/**/*.png"),
}
WHOLE_WITHOUT_ARGUMENTS = ("demo", "models")
STATUS = {"faces clip_videos": 1}  # One of the sample clips has no face.


class Programs:
    """Ranks cost seconds each, so launchers start one, here. tests/tools starts several."""

    def __init__(self, patch, capture, site):
        self.patch, self.capture, self.site = patch, capture, site

    def __call__(self, name, *words):
        """Return what the program printed."""
        if name == "pip" and Path(words[-1], "pyproject.toml").is_file():
            return self.install(*words)
        return (not_run.PROGRAMS.get(name) or getattr(self, name))(*words)

    def mmsid(self, *words):
        if len(words) == 1 and words[0] not in WHOLE_WITHOUT_ARGUMENTS:  # The page only names it.
            return self.ended(lambda: cli.main([*words, "--help"]))
        promised = promises(words)
        before = [stamps(*promise) for promise in promised]
        printed = self.ended(lambda: cli.main(words), STATUS.get(" ".join(words[:2]), 0))
        for promise, old in zip(promised, before, strict=True):
            assert stamps(*promise) - old, f"It did not write {Path(*promise)}."
        assert promised or printed, "It gave no result."
        return printed

    def python(self, *words):
        match words:
            case ["-u", *rest]:
                return self.python(*rest)
            case ["-m", "mmsid" | "pytest" | "pip" as name, *rest]:
                return self(name, *rest)
            case ["-m", "benchmarks", *rest]:
                return not_run.benchmark(*rest)
            case ["tools/launch.py", ranks, *rest] if ranks.isdecimal():
                return self.python(*rest)
            case ["tools/train.py" | "tools/test.py" as script, *rest] if rest:
                calls = []
                with pytest.MonkeyPatch.context() as patch:
                    patch.setattr(cli, "main", calls.append)
                    self.script(script, *rest)
                return self.mmsid(*calls[0])
            case ["tools/train.py" | "tools/test.py" as script]:
                return self.script(script, "--help")
        return self.script(*words)

    def script(self, *argv):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", list(argv))
            return self.ended(lambda: runpy.run_path(argv[0], run_name="__main__") and 0)

    def torchrun(self, *words):
        args = parse_torchrun(words)
        return self.python(*["-m"] * args.module, args.training_script, *args.training_script_args)

    def srun(self, *words):
        *command, option, launcher = words[words.index("python") :]
        assert (option, launcher) == ("--launcher", "slurm")
        return self(*command)

    def install(self, *words):
        """A package that a page has written needs no index."""
        offline = ["--no-deps", "--no-index", "--no-build-isolation", "--target", self.site]
        subprocess.run([sys.executable, "-m", "pip", *words, "-q", *offline], check=True)
        self.patch.syspath_prepend(self.site)

    def ended(self, run, expected=0):
        self.capture.readouterr()
        try:
            status = run()
        except SystemExit as stop:
            status = stop.code
        printed, errors = self.capture.readouterr()
        assert (status or 0) == expected, errors[-2000:] or printed
        return printed

    @contextlib.contextmanager
    def reading(self, given):
        (path := self.site.with_name("input")).write_bytes(given)
        with pytest.MonkeyPatch.context() as patch, path.open() as file:
            patch.setattr(sys, "stdin", file)
            yield


def promises(words):
    """The (folder, pattern) of each file that a call of mmsid must write."""
    command, after = words[0], dict(pairwise(words))
    folder, *files = WRITES.get(command, ("",))
    folder = after.get("--work-dir", folder.format(config=Path(after.get(command, "")).stem))
    if "--no-validate" in words:
        files = ["epoch_*.pth"]
    if (out := after.get("--out")) and (command == "test" or not files):
        return [os.path.split(out), *((folder, file) for file in files)]
    return [(out or folder, file) for file in files]


def stamps(folder, pattern):
    found = ((path, path.stat()) for path in Path(folder).glob(pattern))
    return {(path, about.st_ino, about.st_mtime_ns) for path, about in found if about.st_size}
