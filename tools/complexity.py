"""Count the parameters and FLOPs of a config's model, with MMEngine's analysis.

As in SAFE's paper, a multiply-add is one FLOP, and the feature and FFTs are not counted.
"""

import argparse
import sys
import warnings

import torch
from mmengine.analysis import FlopAnalyzer, parameter_count
from mmengine.config import Config
from mmengine.registry import MODELS, DefaultScope
from timm.layers import set_fused_attn

from mmsid.cli import failures
from mmsid.cli.options import add_cfg_options, configured
from mmsid.compat import skip_broken_multimodal
from mmsid.errors import InputError, blame, require
from mmsid.io.images import MIN_SIDE

DEFAULT_SIDE = 256


def tested_size(cfg: Config) -> tuple[int, int]:
    """The (height, width) that the test pipeline's last crop or resize gives."""
    pipeline = (cfg.get("test_dataloader") or {}).get("dataset", {}).get("pipeline", [])
    size = [DEFAULT_SIDE, *(step["size"] for step in pipeline if "size" in step)][-1]
    return (size, size) if isinstance(size, int) else tuple(size)


def count(cfg: Config, size: tuple[int, int]) -> tuple[int, int]:
    """Return the parameters, and the FLOPs for one image."""
    require(min(size) >= MIN_SIDE, f"An image is at least {MIN_SIDE} pixels a side, not {size}.")
    skip_broken_multimodal()
    set_fused_attn(False)  # MMEngine cannot see inside the fused kernel.
    scope = DefaultScope.overwrite_default_scope(cfg.get("default_scope"))
    with scope, blame("Check model in the config"):
        model = MODELS.build(cfg.model).eval()
    image = torch.zeros(1, 3, *size, dtype=torch.uint8)
    flops = FlopAnalyzer(model, model.data_preprocessor({"inputs": image})["inputs"])
    flops.unsupported_ops_warnings(False).uncalled_modules_warnings(False)
    return parameter_count(model)[""], flops.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="a config file, or a shipped one such as safe_progan4")
    add_cfg_options(parser)
    parser.add_argument("--size", type=int, help="the image's side (the test pipeline's, or 256)")
    parser.set_defaults(data_root=None, work_dir=None, launcher="none")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", module="mmcv")
    try:
        with configured(args) as cfg:
            height, width = tested_size(cfg) if args.size is None else (args.size, args.size)
            parameters, flops = count(cfg, (height, width))
    except InputError as error:
        failures.report(str(error))
        return 2
    print(f"input       {width}x{height}")
    print(f"parameters  {parameters / 1e6:.2f}M ({parameters:,})")
    print(f"FLOPs       {flops / 1e9:.2f}G ({flops:,})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
