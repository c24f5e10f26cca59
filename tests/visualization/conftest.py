import pytest

from mmsid.evaluation.summary import summarize
from mmsid.io.predictions import Prediction


@pytest.fixture
def summary_of():
    """The summary of a model that calls everything fake, for {subset: (reals, fakes)}."""

    def build(sizes, more=(), **settings):
        rows = [
            Prediction(f"{subset}/{label}/{i}", label, subset, 1.0)
            for subset, counts in sizes.items()
            for label, count in enumerate(counts)
            for i in range(count)
        ]
        return summarize([*rows, *more], **settings)

    return build


@pytest.fixture
def stress():
    """A ``stress.json`` with a falling strength, and two series whose strengths differ."""

    def rates(level):
        return {
            **{"auc": level + 5, "auc_ci": [level, level + 8], "real_acc": 100.0},
            **{"balanced_acc": level, "balanced_acc_ci": [level - 4, level + 4]},
            "fake_acc": 2 * level - 100,
        }

    def sweep(title, levels, **more):
        points = [{"strength": strength, **rates(level)} for strength, level in levels.items()]
        return {"name": title.lower(), "title": title, "axis": "Strength", "points": points, **more}

    sweeps = [
        sweep("JPEG", {95: 70.0, 75: 50.0}),
        sweep("Mask", {0.25: 88.0, 0.75: 80.0}, series="2 pixels"),
        sweep("Mask", {0.25: 89.0, 0.5: 87.0, 0.75: 85.0}, series="16 pixels"),
    ]
    return {"format": 1, "model": "m@1", "data": "data", "clean": rates(90.0), "sweeps": sweeps}


@pytest.fixture
def audit(tmp_path):
    """An ``audit.json`` of ``tmp_path / "data"``, which found a leak."""
    size = {"title": "size", "real": "8x8 100%", "fake": None, "auc": 75.0, "auc_ci": [55.0, 90.0]}
    return {
        **{"format": 1, "data": "data", "root": str(tmp_path / "data"), "passed": False},
        "findings": ["Leak: test shares 1 image with train."],
        "advice": ["Keep each shared image in one split only."],
        "splits": {"test": {"real": 9, "fake": 0, "properties": {"size": size}}},
        "leaks": [{"path": "test/a.png", "other_path": "train/a.png"}],
        "broken": [],
    }
