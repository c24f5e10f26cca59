# A linear layer on a frozen DINOv2-small, with CNNDetection's pipelines. The recipe is ours.
_base_ = "../cnndetection/cnndetection_progan4.py"

model = dict(
    backbone=dict(
        type="mmsid.ViT",
        name="vit_small_patch14_dinov2",
        img_size=224,
        pretrained="facebook/dinov2-small",
        frozen=True,
    ),
    head=dict(in_channels=384),
)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
param_scheduler = dict(milestones=[3, 4])
train_cfg = dict(max_epochs=5)
test_evaluator = dict(reported=None)
