import json

import pytest
import torch

import mmsid
from mmsid import InputError
from mmsid.scoring.restore import restore
from tests import plain


def with_config(checkpoint, path, change):
    content = torch.load(checkpoint)
    change(config := json.loads(content["meta"]["config"]))
    content["meta"]["config"] = json.dumps(config)
    torch.save(content, path)
    return path


@pytest.mark.parametrize("place", ["model", "part", "mmsid part", "argument", "pipeline"])
def test_a_stored_config_cannot_name_code_to_run(ours, tmp_path, place):
    call = {"type": "os.mkdir", "path": str(mark := tmp_path / "ran")}
    changes = {
        "model": lambda c: c.update(model=call),
        "part": lambda c: c["model"].update(neck=call),
        "mmsid part": lambda c: c["model"].update(neck={**call, "type": "mmsid.cores.os.mkdir"}),
        "argument": lambda c: c["model"]["head"].update(loss=call),
        "pipeline": lambda c: c["test_dataloader"]["dataset"]["pipeline"].append(call),
    }
    with pytest.raises(InputError, match="Cannot score with"):
        restore(with_config(ours[0], tmp_path / "x.pth", changes[place]))
    assert not mark.exists()


def test_imports_hooks_and_first_weights_are_ignored(ours, tmp_path):
    def change(config):
        config.update(custom_imports={"imports": ["no_such"]}, custom_hooks=[{"type": "no_such"}])
        config["model"]["backbone"]["init_cfg"] = {"type": "Pretrained", "checkpoint": "none.pth"}

    assert (
        mmsid.get_model(with_config(ours[0], tmp_path / "x.pth", change)).backbone.init_cfg is None
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda c: c.pop("model"),
        lambda c: c.update(test_dataloader=3),
        lambda c: c["test_dataloader"]["dataset"]["pipeline"][1].update(size=10**6),
        lambda c: c["model"]["head"].update(in_channels="many"),
    ],
)
def test_a_damaged_config_gets_a_message(ours, tmp_path, change):
    with pytest.raises(InputError, match="Cannot score with"):
        restore(with_config(ours[0], tmp_path / "x.pth", change))


@pytest.mark.parametrize(
    ("network", "task", "feature", "real_up_to"),
    [
        (plain.safe, "images", "DWTPreprocessor", None),
        (plain.npr, "images", "NPRPreprocessor", None),
        (plain.xception, "faces", "MFRPreprocessor", 0),
    ],
)
def test_the_authors_layouts_are_known_by_their_shapes(
    tmp_path, network, task, feature, real_up_to
):
    torch.save(network().state_dict(), tmp_path / "x.pth")
    model, card, _ = restore(tmp_path / "x.pth")
    assert (card.task, type(model.data_preprocessor).__name__) == (task, feature)
    assert card.thresholds.real_up_to == real_up_to


def test_unknown_weights_are_refused(tmp_path):
    torch.save({"fc.weight": torch.zeros(1000, 2048)}, tmp_path / "x.pth")
    with pytest.raises(InputError, match="does not describe its model"):
        restore(tmp_path / "x.pth")
