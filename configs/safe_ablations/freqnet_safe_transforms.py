# Figure 8: FreqNet's model and schedule, with SAFE's crop and augmentations.
_base_ = [
    "../_base_/models/freqnet.py",
    "../_base_/datasets/progan4.py",
    "../_base_/schedules/freqnet.py",
    "../_base_/default_runtime.py",
]
