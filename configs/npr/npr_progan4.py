# NPR on the protocol of SAFE's paper.
_base_ = [
    "../_base_/models/npr.py",
    "../_base_/datasets/progan4.py",
    "../_base_/schedules/npr.py",
    "../_base_/schedules/resize_and_flip.py",
    "../_base_/default_runtime.py",
]

train_pipeline = _base_.resize_and_flip
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))

# What tables 1 to 5 of SAFE's paper report for NPR.
test_evaluator = dict(
    reported={
        "ForenSynths": dict(acc=92.5, ap=96.1),
        "Self-Synthesis": dict(acc=93.2, ap=96.6),
        "Ojha": dict(acc=95.2, ap=97.4),
        "GenImage": dict(acc=77.2, ap=83.0),
        "mean": dict(acc=89.6, ap=93.4),
    }
)
