# Sturdy on your own train, val and test folders. Pass --data-root, or use `mmsid retrain`.
_base_ = ["../_base_/datasets/folder.py", "../_base_/default_runtime.py"]

model = dict(
    type="ImageClassifier",
    data_preprocessor=dict(type="mmsid.NormalizePreprocessor"),
    backbone=dict(
        type="mmsid.AdaptedViT",
        name="vit_small_patch14_dinov2",
        pretrained="facebook/dinov2-small",
        img_size=112,
        rank=8,
        layers=(2, 5, 8, 11),
    ),
    head=dict(
        type="mmsid.SIDHead",
        in_channels=4 * 384,
        num_logits=1,
        label_smoothing=0.04,
        init_cfg=dict(type="Constant", layer="Linear", val=0),
    ),
)

train_pipeline = [
    dict(type="mmsid.LoadImage"),
    dict(type="mmsid.MatchJPEG"),
    dict(
        type="mmsid.RandomRescale",
        scale=(0.55, 1.2),
        prob=0.35,
        interpolations=("box", "bilinear", "bicubic", "lanczos"),
    ),
    # Two crops: the codecs get few pixels, and their blocks land anywhere in the tile.
    dict(type="mmsid.RandomCrop", size=128, padding="mirror"),
    dict(type="mmsid.ColorJitter", brightness=0.3, contrast=0.3, saturation=0.5, prob=0.3),
    dict(type="mmsid.RandomGaussianBlur", sigma=(0.3, 1), prob=0.05),
    dict(type="mmsid.RandomJPEG", quality=(60, 95), prob=0.35),
    dict(type="mmsid.RandomWebP", quality=(65, 95), prob=0.15),
    dict(type="mmsid.RandomCrop", size=112),
    dict(type="mmsid.RandomFlip", prob=0.5),
    dict(type="mmsid.RandomQuarterTurn", prob=0.375),
    _base_.train_pipeline[-1],
]
test_pipeline = [
    dict(type="mmsid.LoadImage"),
    dict(type="mmsid.CenterCrop", size=224, padding="mirror"),  # Four tiles.
    _base_.test_pipeline[-1],
]
train_dataloader = dict(
    batch_size=16,  # Pairs.
    dataset=dict(type="mmsid.PairedDataset", pairs=None, repeats=4, pipeline=train_pipeline),
)
val_dataloader = dict(batch_size=8, dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(batch_size=8, dataset=dict(pipeline=test_pipeline))

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=7e-4, weight_decay=0.01, fused=True),
    clip_grad=dict(max_norm=1),
)
param_scheduler = dict(type="mmsid.WarmupCosineLR", warmup_epochs=0.3, convert_to_iter_based=True)
train_cfg = dict(by_epoch=True, max_epochs=6, val_interval=1)
default_hooks = dict(checkpoint=dict(max_keep_ckpts=2))  # Each holds the whole backbone.
