# Sturdy at the scale of the published recipes: DINOv2-large, and COCO with its round trips.
# Untrained: nobody has run it, and its rate and length are not tuned. First make the pairs:
#     mmsid synthesize data/coco/train2017 --out data/coco_pairs --size 352
_base_ = "sturdy_folder.py"

model = dict(
    backbone=dict(
        name="vit_large_patch14_dinov2", pretrained=True, img_size=336, layers=(5, 11, 17, 23)
    ),
    head=dict(in_channels=4 * 1024),
)
train_pipeline, test_pipeline = _base_.train_pipeline, _base_.test_pipeline
train_pipeline[3].size, train_pipeline[8].size, test_pipeline[1].size = 352, 336, 336

train_dataloader = dict(dataset=dict(pairs="data/coco_pairs", repeats=1, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))

optim_wrapper = dict(type="mmsid.BF16OptimWrapper", optimizer=dict(lr=2e-4))
param_scheduler = dict(warmup_epochs=0.05)
train_cfg = dict(max_epochs=2)
