# ACMF trained on real faces alone, against self-blends of them. All of this is ours.
_base_ = "./acmf_folder.py"

load, resize, flip, pack = _base_.train_pipeline
train_pipeline = [
    load,
    dict(type="mmsid.SelfBlend"),
    resize,
    # These follow the blend, and are the same for both classes.
    flip,
    dict(type="mmsid.ColorJitter", brightness=0.2, contrast=0.2, saturation=0.2, prob=0.5),
    dict(type="mmsid.RandomJPEG", quality=(40, 100), prob=0.5),
    pack,
]
# It forges what the dataset marks, and leaves every other frame as it is.
test_pipeline = [load, dict(type="mmsid.SelfBlend", prob=0, background_prob=0), resize, pack]
del load, resize, flip, pack

train_dataloader = dict(dataset=dict(self_blend=True, keep_fakes=False, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(self_blend=True, keep_fakes=False, pipeline=test_pipeline))
# Any fakes in the test folder are scored too, in subsets of their own.
test_dataloader = dict(dataset=dict(self_blend=True, seed=0, pipeline=test_pipeline))
