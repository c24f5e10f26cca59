# Figure 8's naive baseline without SAFE's transforms. Giving it NPR's pipeline is ours.
_base_ = ["./plain_safe_transforms.py", "../_base_/schedules/resize_and_flip.py"]

train_pipeline = _base_.resize_and_flip
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
