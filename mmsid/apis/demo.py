"""Train and test SAFE on the sample that ships with the package, and score it with sturdy."""

from collections.abc import Callable
from importlib.resources import files
from itertools import count
from pathlib import Path

from mmsid.apis.configs import load_config
from mmsid.apis.inferencer import Row, SIDInferencer
from mmsid.apis.runs import test, train
from mmsid.engine.resuming import BEST

SAMPLE = Path(str(files("mmsid") / "sample"))
CAVEAT = (
    "This demo shows the workflow, not a detector's accuracy: it trains briefly on a few dozen "
    "crops, and all of its fakes come from one autoencoder."
)


def demo(work_dir: str | Path | None = None) -> Path:
    """Run the demo and return its report. By default each run takes a new folder."""
    if work_dir is None:
        folders = (Path("work_dirs", "demo" if n == 1 else f"demo_{n}") for n in count(1))
        work_dir = next(folder for folder in folders if not folder.exists())
    cfg = load_config(
        "safe_demo",
        data_root=SAMPLE,
        work_dir=work_dir,
        cfg_options={"default_hooks.report.notes": [CAVEAT]},
    )
    train(cfg)
    test(cfg, Path(work_dir, BEST))
    return Path(work_dir, "report.html")


def score_sample(say: Callable[[str], None] = lambda message: None) -> list[Row]:
    """The default model's rows for the sample's test split, with paths relative to that."""
    rows = SIDInferencer(say=say)(SAMPLE / "test")
    return [row | {"path": str(Path(row["path"]).relative_to(SAMPLE / "test"))} for row in rows]
