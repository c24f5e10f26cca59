# A folder with train, val and test, or a CSV manifest, through SAFE's pipelines.
pack = dict(type="mmsid.PackInputs", meta_keys=("img_path", "sample_idx", "padded"))
train_pipeline = [
    dict(type="mmsid.LoadImage"),
    dict(type="mmsid.RandomCrop", size=256),
    dict(type="mmsid.RandomFlip", prob=0.5),
    dict(type="mmsid.RandomRotation", degrees=180),
    dict(type="mmsid.ColorJitter", brightness=0.5, contrast=0.5, saturation=0.5),
    dict(type="mmsid.RandomMask", prob=0.5, patch_size=16, max_ratio=0.75),
    pack,
]
test_pipeline = [dict(type="mmsid.LoadImage"), dict(type="mmsid.CenterCrop", size=256), pack]

images = dict(type="mmsid.SIDDataset", data_root="data/images", skip_broken=True)
loader = dict(
    batch_size=32,
    num_workers=8,  # At most: the runner takes no more than a rank's share of the cores.
    persistent_workers=True,
    pin_memory=True,
    collate_fn=dict(type="mmsid.collate"),
)
train_dataloader = dict(
    **loader,
    dataset=dict(**images, split="train", pipeline=train_pipeline),
    sampler=dict(type="mmsid.SIDSampler", shuffle=True),
)
val_dataloader = dict(
    **loader,
    dataset=dict(**images, split="val", pipeline=test_pipeline, test_mode=True),
    sampler=dict(type="mmsid.SIDSampler", shuffle=False),
)
test_dataloader = dict(
    **loader,
    dataset=dict(**images, split="test", pipeline=test_pipeline, test_mode=True),
    sampler=dict(type="mmsid.SIDSampler", shuffle=False),
)
val_evaluator = dict(type="mmsid.SIDMetric")
test_evaluator = dict(type="mmsid.SIDMetric")
del pack, images, loader
