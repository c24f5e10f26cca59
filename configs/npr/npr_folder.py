# NPR on your own train, val and test folders. Pass --data-root.
_base_ = [
    "../_base_/models/npr.py",
    "../_base_/datasets/folder.py",
    "../_base_/schedules/npr.py",
    "../_base_/schedules/resize_and_flip.py",
    "../_base_/default_runtime.py",
]

train_pipeline = _base_.resize_and_flip
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
