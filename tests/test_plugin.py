"""mmsid inside other projects. Most tests need an interpreter that has imported nothing yet."""

import subprocess
import sys
import textwrap

from PIL import Image

from mmsid import apis

STOCK_CONFIG = """
default_scope = "mmpretrain"
work_dir = "work"
model = dict(
    type="ImageClassifier",
    backbone=dict(type="ResNet", depth=18, base_channels=8, stem_channels=8),
    neck=dict(type="GlobalAveragePooling"),
    head=dict(type="LinearClsHead", num_classes=2, in_channels=64),
)
train_dataloader = dict(
    batch_size=2,
    sampler=dict(type="DefaultSampler"),
    collate_fn=dict(type="default_collate"),
    dataset=dict(
        type="CustomDataset",
        data_root="data",
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="mmsid.RandomMask", prob=1, patch_size=1),
            dict(type="PackInputs"),
        ],
    ),
)
optim_wrapper = dict(optimizer=dict(type="SGD", lr=0.1))
train_cfg = dict(by_epoch=True, max_epochs=1)
default_hooks = dict(checkpoint=None)
randomness = dict(seed=0)
"""


def run(script, folder):
    """Run a script in a folder outside the checkout, with that folder first on the path."""
    script = textwrap.dedent(script)
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


def test_importing_the_package_loads_no_framework(tmp_path):
    script = """
        import sys
        import mmsid, mmsid.io.images, mmsid.ops.crop

        loaded = {"torch", "mmengine", "mmcv", "mmpretrain"} & sys.modules.keys()
        assert not loaded, loaded
    """
    run(script, tmp_path)


def test_a_stock_config_trains_with_our_mask_and_nothing_else_changes(tmp_path):
    for label in ("cat", "dog"):
        (tmp_path / "data" / label).mkdir(parents=True)
        Image.new("RGB", (64, 64), "white").save(tmp_path / "data" / label / "0.png")
    (tmp_path / "stock.py").write_text(STOCK_CONFIG)
    script = """
        import importlib, pkgutil, sys
        import mmengine.registry, mmpretrain.registry, torch
        from mmengine import Config, DefaultScope, Registry
        from mmengine.runner import Runner
        from mmpretrain.utils import dependency, register_all_modules
        from PIL import ImageFile

        def state():
            stock = (mmengine.registry, mmpretrain.registry)
            found = [r for each in stock for r in vars(each).values() if isinstance(r, Registry)]
            return (
                [dict(registry.module_dict) for registry in found],
                DefaultScope.get_current_instance().scope_name,
                dependency.WITH_MULTIMODAL,
                ImageFile.LOAD_TRUNCATED_IMAGES,
                torch.load,
                torch.get_num_threads(),
                torch.backends.cudnn.benchmark,
            )

        register_all_modules()
        runner = Runner.from_cfg(Config.fromfile("stock.py"))
        before = state()
        assert "mmsid" not in sys.modules

        runner.train()
        assert runner.iter == 1
        assert runner.train_dataloader.dataset[0]["inputs"].unique().tolist() == [0, 255]

        import mmsid

        for module in pkgutil.walk_packages(mmsid.__path__, "mmsid."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
        assert state() == before
    """
    run(script, tmp_path)


def test_models_build_beside_transformers_5_and_pycocotools(tmp_path):
    """MMPretrain goes by the packages' metadata, so metadata alone brings on the crash."""
    for name, version in (("transformers", "5.0.0"), ("pycocotools", "2.0.0")):
        (tmp_path / f"{name}-{version}.dist-info").mkdir()
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        (tmp_path / f"{name}-{version}.dist-info" / "METADATA").write_text(metadata)
    script = """
        import os
        import mmsid.models
        from mmsid.compat import skip_broken_multimodal

        if os.fork() == 0:
            try:
                import mmpretrain.models
            except Exception:
                os._exit(3)
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 3, "MMPretrain no longer crashes"

        skip_broken_multimodal()
        from mmpretrain.models import ImageClassifier

        ImageClassifier(dict(type="mmsid.SAFEResNet"), head=dict(type="mmsid.SIDHead"))
    """
    run(script, tmp_path)


def test_a_config_inherits_from_mmpretrain_without_pkg_resources(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pkg_resources", None)
    (tmp_path / "mine.py").write_text("_base_ = ['mmpretrain::resnet/resnet18_8xb16_cifar10.py']")
    assert apis.load_config(tmp_path / "mine.py").model.backbone.type == "ResNet_CIFAR"
