# Face crops from `mmsid faces`, in train, val and test folders.
pack = dict(type="mmsid.PackInputs", meta_keys=("img_path", "sample_idx"))
resize = dict(type="mmsid.Resize", size=224)
# The flip is ours: the paper names no augmentation but MFR.
train_pipeline = [dict(type="mmsid.LoadImage"), resize, dict(type="mmsid.RandomFlip"), pack]
test_pipeline = [dict(type="mmsid.LoadImage"), resize, pack]

videos = dict(type="mmsid.FaceVideoDataset", data_root="data/faces", skip_broken=True)
loader = dict(
    num_workers=8,  # At most: the runner takes no more than a rank's share of the cores.
    persistent_workers=True,
    pin_memory=True,
    collate_fn=dict(type="mmsid.collate"),
)
# The paper has 64 frames on two GPUs. The frames a video and the balancing are ours.
train_dataloader = dict(
    **loader,
    batch_size=32,
    dataset=dict(**videos, split="train", frames=20, pipeline=train_pipeline),
    sampler=dict(type="mmsid.BalancedSampler"),
)
# From here a batch is one whole video. The paper tests on 50 frames; validating on 20 is ours.
val_dataloader = dict(
    **loader,
    batch_size=1,
    dataset=dict(**videos, split="val", frames=20, pipeline=test_pipeline, test_mode=True),
    sampler=dict(type="mmsid.SIDSampler", shuffle=False),
)
test_dataloader = dict(
    **loader,
    batch_size=1,
    dataset=dict(**videos, split="test", frames=50, pipeline=test_pipeline, test_mode=True),
    sampler=dict(type="mmsid.SIDSampler", shuffle=False),
)
val_evaluator = dict(type="mmsid.SIDMetric")
test_evaluator = dict(type="mmsid.SIDMetric")
del pack, resize, videos, loader
