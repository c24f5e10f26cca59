# NPR on your own train, val and test folders. Pass --data-root.
_base_ = [
    "../_base_/models/npr.py",
    "../_base_/datasets/folder.py",
    "../_base_/schedules/npr.py",
    "../_base_/default_runtime.py",
]

train_pipeline = [
    dict(type="mmsid.LoadImage"),
    dict(type="Resize", scale=(256, 256), backend="pillow"),
    dict(type="mmsid.RandomCrop", size=224),
    dict(type="mmsid.RandomFlip", prob=0.5),
    dict(type="mmsid.PackInputs"),
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
