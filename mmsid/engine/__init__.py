"""What MMEngine's runner needs to train and test a detector on today's PyTorch."""

from mmsid.engine.fac import FAC
from mmsid.engine.hooks.attention import ReferenceAttentionHook
from mmsid.engine.hooks.audit import AuditHook
from mmsid.engine.hooks.broken_images import BrokenImagesHook
from mmsid.engine.hooks.checkpoints import CheckpointHook
from mmsid.engine.hooks.fac import FACHook
from mmsid.engine.hooks.report import ReportHook
from mmsid.engine.hooks.seeding import EpochSeedHook
from mmsid.engine.loops import TestLoop, ValLoop
from mmsid.engine.optim import BF16OptimWrapper, GroupedOptimWrapperConstructor
from mmsid.engine.runner import SIDRunner
from mmsid.engine.schedulers import WarmupCosineLR

__all__ = [
    "FAC",
    "AuditHook",
    "BF16OptimWrapper",
    "BrokenImagesHook",
    "CheckpointHook",
    "EpochSeedHook",
    "FACHook",
    "GroupedOptimWrapperConstructor",
    "ReferenceAttentionHook",
    "ReportHook",
    "SIDRunner",
    "TestLoop",
    "ValLoop",
    "WarmupCosineLR",
]
