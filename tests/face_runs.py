"""Runs of the ACMF configs that take a second: SAFE's small network, on 32-pixel inputs."""

from mmsid import apis
from tests import runs

HOOK = dict(type="mmsid.FACHook", layer="backbone.layer2.3", batch_size=2)
TINY = {
    "model.backbone": dict(_delete_=True, type="mmsid.SAFEResNet"),
    "model.head.in_channels": 512,
    "custom_hooks": [HOOK],
    **{f"{split}_dataloader.dataset.pipeline.1.size": 32 for split in runs.SPLITS},
    **{f"{split}_dataloader.num_workers": 0 for split in runs.SPLITS},
    "train_dataloader.batch_size": 4,
    "train_cfg.max_epochs": 1,
}
NO_FAC = {"custom_hooks": []}


def fac(mode):
    return {"custom_hooks": [HOOK | {"mode": mode}]}


def tiny(data, work_dir, options=(), name="acmf_folder"):
    settings = TINY | dict(options)
    return apis.load_config(name, data_root=data, work_dir=work_dir, cfg_options=settings)


def scored(data, checkpoint, work_dir, options=()):
    """Test a checkpoint, and return its predictions' file."""
    apis.test(tiny(data, work_dir, options), checkpoint)
    return work_dir / "predictions.csv"
