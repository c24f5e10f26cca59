"""Put the face detectors in the registry. This is the one module here that needs MMEngine."""

from mmsid.faces.retinaface import RetinaFace
from mmsid.faces.yunet import YuNet
from mmsid.registry import TASK_UTILS

TASK_UTILS.register_module(module=YuNet)
TASK_UTILS.register_module(module=RetinaFace)
