# Figure 9: SAFE trained with blur as well. Its place, before the crop, is ours.
_base_ = "./safe_ablation.py"

train_pipeline = _base_.train_pipeline
train_pipeline.insert(1, dict(type="mmsid.RandomGaussianBlur", sigma=(0.1, 2.0), prob=0.5))
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
