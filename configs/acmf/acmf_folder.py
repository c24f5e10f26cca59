# ACMF on the face crops of your own train, val and test folders. Pass --data-root.
_base_ = [
    "../_base_/models/acmf.py",
    "../_base_/datasets/face_folder.py",
    "../_base_/schedules/acmf.py",
    "../_base_/default_runtime.py",
]

# It adapts to each test video, and never in validation.
custom_hooks = [dict(type="mmsid.FACHook", mode="released")]
# Choosing best.pth on validation videos is ours.
default_hooks = dict(checkpoint=dict(save_best="all/video_auc"))
