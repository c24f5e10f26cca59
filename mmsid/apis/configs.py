"""Read a config, and apply a user's changes to it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmsid.compat import without_pkg_resources
from mmsid.config_index import config_path
from mmsid.errors import blame, require


def load_config(
    config: str | Path,
    *,
    data_root: str | Path | None = None,
    work_dir: str | Path | None = None,
    cfg_options: Mapping[str, Any] | None = None,
) -> Config:
    """Read a config file, or a shipped config by name.

    Args:
        data_root: Where every dataset of the config lies.
        work_dir: Where the run writes; by default ``work_dirs/NAME``.
        cfg_options: Settings by dotted name. They are applied last.
    """
    path = Path(config)
    if not path.is_file():
        require(len(path.parts) == 1, f"There is no config file {path}.")
        path = Path(config_path(str(config)))
    with blame(f"Cannot read the config {path}"), without_pkg_resources():
        cfg = Config.fromfile(path)
    require("model" in cfg, f"{path} is not a whole config: it has no model.")
    if data_root is not None:
        for split in ("train", "val", "test"):
            if loader := cfg.get(f"{split}_dataloader"):
                _point_at(loader["dataset"], str(Path(data_root).expanduser()))
    with blame("Cannot apply --cfg-options"):
        cfg.merge_from_dict(dict(cfg_options or {}))
    cfg.work_dir = str(work_dir or cfg.get("work_dir") or Path("work_dirs", path.stem))
    return cfg


def _point_at(dataset: dict[str, Any], root: str) -> None:
    """Reach through MMEngine's dataset wrappers."""
    wrapped = [dataset["dataset"]] if "dataset" in dataset else dataset.get("datasets", [])
    for inner in wrapped:
        _point_at(inner, root)
    if not wrapped:
        dataset["data_root"] = root
