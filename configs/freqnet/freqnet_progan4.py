# FreqNet on the protocol of SAFE's paper.
_base_ = [
    "../_base_/models/freqnet.py",
    "../_base_/datasets/progan4.py",
    "../_base_/schedules/freqnet.py",
    "../_base_/schedules/resize_and_flip.py",
    "../_base_/default_runtime.py",
]

train_pipeline = _base_.resize_and_flip
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))

# What tables 1 to 5 of SAFE's paper report for FreqNet.
test_evaluator = dict(
    reported={
        "ForenSynths": dict(acc=91.5, ap=98.5),
        "Self-Synthesis": dict(acc=94.0, ap=97.5),
        "Ojha": dict(acc=89.5, ap=95.4),
        "GenImage": dict(acc=74.2, ap=82.6),
        "mean": dict(acc=87.5, ap=93.6),
    }
)
