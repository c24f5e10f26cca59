# SAFE on your own train, val and test folders. Pass --data-root.
_base_ = [
    "../_base_/models/safe.py",
    "../_base_/datasets/folder.py",
    "../_base_/schedules/safe.py",
    "../_base_/default_runtime.py",
]
