"""Every command and Python example of the documentation, run as it is written."""

from pathlib import Path

import pytest
from mmengine.registry import DefaultScope

from tests.docs.pages import PAGES
from tests.runs import CHECKOUT
from tests.test_configs import check_network, pipeline

EXPERIMENTS = "docs/experiments.md"
AUGMENTATIONS = {
    "flip": "RandomFlip",
    "rotation": "RandomRotation",
    "jitter": "ColorJitter",
    "mask": "RandomMask",
}


def check_changed_backbones(runs):
    """The stand-in takes any setting, so the real network must take it too."""
    for words, cfg in runs:
        if any(word.startswith(("model.backbone", "model.head")) for word in words):
            with DefaultScope.overwrite_default_scope("mmpretrain"):
                check_network(cfg)


@pytest.mark.parametrize("page", [page for page in PAGES if page != EXPERIMENTS])
def test_a_page_can_be_followed(page, follow):
    check_changed_backbones(follow(page, (CHECKOUT / page).read_text()))


def test_the_experiments_run_and_are_what_their_names_say(follow):
    runs = follow(EXPERIMENTS, (CHECKOUT / EXPERIMENTS).read_text())
    check_changed_backbones(runs)
    named = [((words[1], cfg.work_dir), cfg) for words, cfg in runs if "--work-dir" in words]
    assert len(dict(named)) == len(named), "One run replaces another's results."
    trained = {Path(work).name: cfg for (command, work), cfg in named if command == "train"}

    # `rc` is `safe` without the reported figures, and ACMF's sweeps share a point.
    recipes = [
        repr((cfg.model, pipeline(cfg, "train")))
        for name, cfg in trained.items()
        if name != "rc" and not name.startswith("acmf")
    ]
    assert len(set(recipes)) == len(recipes) > 40

    def active(name):
        steps = pipeline(trained[name], "train")
        return {step.type.removeprefix("mmsid.") for step in steps if step.get("prob", 1)}

    assert active("no_augmentation") == {"LoadImage", "RandomCrop", "PackInputs"}
    for name, transform in AUGMENTATIONS.items():
        assert active(f"only_{name}") - active("no_augmentation") == {transform}
        assert active("safe") - active(f"no_{name}") == {transform}
