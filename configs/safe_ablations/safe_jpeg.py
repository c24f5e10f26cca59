# Figure 10: SAFE trained with JPEG as well. Its place, before the crop, is ours.
_base_ = "./safe_ablation.py"

train_pipeline = _base_.train_pipeline
train_pipeline.insert(1, dict(type="mmsid.RandomJPEG", quality=(70, 100), prob=0.2))
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
