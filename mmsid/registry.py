"""The registries. Each is a child of MMEngine's, so ``mmsid.NAME`` resolves from any project."""

import mmengine.registry as root
from mmengine.registry import Registry


def _child(parent: Registry, *locations: str) -> Registry:
    return Registry(parent.name, parent=parent, scope="mmsid", locations=list(locations))


TRANSFORMS = _child(root.TRANSFORMS, "mmsid.datasets.transforms")
DATASETS = _child(
    root.DATASETS,
    "mmsid.datasets.dataset",
    "mmsid.datasets.paired",
    "mmsid.datasets.videos.dataset",
)
DATA_SAMPLERS = _child(root.DATA_SAMPLERS, "mmsid.datasets.sampler")
FUNCTIONS = _child(root.FUNCTIONS, "mmsid.datasets.batching")
MODELS = _child(root.MODELS, "mmsid.models")
TASK_UTILS = _child(root.TASK_UTILS, "mmsid.faces.registered")
METRICS = _child(root.METRICS, "mmsid.evaluation.sid_metric")
RUNNERS = _child(root.RUNNERS, "mmsid.engine")
LOOPS = _child(root.LOOPS, "mmsid.engine")
HOOKS = _child(root.HOOKS, "mmsid.engine")
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS, "mmsid.engine")
OPTIM_WRAPPER_CONSTRUCTORS = _child(root.OPTIM_WRAPPER_CONSTRUCTORS, "mmsid.engine")
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS, "mmsid.engine")
