# What `mmsid demo` runs: SAFE's model and pipelines, with a schedule for 28 images.
_base_ = "./safe_folder.py"

train_dataloader = dict(batch_size=4)
train_cfg = dict(max_epochs=10)
default_hooks = dict(checkpoint=dict(max_keep_ckpts=1))
