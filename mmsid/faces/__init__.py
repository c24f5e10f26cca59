"""From a video or a photograph to aligned faces. Importing it loads neither torch nor MMEngine."""

from mmsid.faces.build import build_detector
from mmsid.faces.detection import Detection, Detector
from mmsid.faces.extract import Faces, extract_faces
from mmsid.faces.folder import extract_folder
from mmsid.faces.retinaface import RetinaFace
from mmsid.faces.yunet import YuNet

__all__ = [
    "Detection",
    "Detector",
    "Faces",
    "RetinaFace",
    "YuNet",
    "build_detector",
    "extract_faces",
    "extract_folder",
]
