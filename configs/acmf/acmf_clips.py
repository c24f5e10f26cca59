# acmf_selfblend.py for a dozen short clips and one CPU core, from random weights. See README.md.
_base_ = "./acmf_selfblend.py"

# The clips' faces are about 60 pixels wide, so crops of 112 lose little and cost a quarter.
_base_.train_dataloader.dataset.pipeline[2].size = 112
_base_.val_dataloader.dataset.pipeline[2].size = 112
_base_.test_dataloader.dataset.pipeline[2].size = 112
model = dict(backbone=dict(pretrained=False), data_preprocessor=dict(cell_size=8))

train_dataloader = dict(batch_size=16, num_workers=0, dataset=dict(frames=50))
val_dataloader = dict(num_workers=0)
test_dataloader = dict(num_workers=0)
optim_wrapper = dict(optimizer=dict(lr=5e-4))
auto_scale_lr = dict(base_batch_size=16)
param_scheduler = dict(
    type="mmsid.WarmupCosineLR", warmup_epochs=1, eta_min=1e-6, convert_to_iter_based=True
)
train_cfg = dict(max_epochs=10, val_interval=2)
default_hooks = dict(checkpoint=dict(interval=10))
