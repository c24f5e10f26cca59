# Figure 8: NPR's model and schedule, with SAFE's crop and augmentations.
_base_ = [
    "../_base_/models/npr.py",
    "../_base_/datasets/progan4.py",
    "../_base_/schedules/npr.py",
    "../_base_/default_runtime.py",
]
