# acmf_selfblend.py for a dozen short clips and one CPU core, from random weights. See README.md.
_base_ = "./acmf_selfblend.py"

# The clips' faces are about 60 pixels wide, so an input of 80 loses little and costs an eighth.
_base_.train_dataloader.dataset.pipeline[2].size = 80
_base_.val_dataloader.dataset.pipeline[2].size = 80
_base_.test_dataloader.dataset.pipeline[2].size = 80
# Random weights learn too slowly with restyled backgrounds and JPEG.
_base_.train_dataloader.dataset.pipeline[1].background_prob = 0
_base_.train_dataloader.dataset.pipeline[5].prob = 0
model = dict(backbone=dict(pretrained=False), data_preprocessor=dict(cell_size=8))

train_dataloader = dict(batch_size=16, num_workers=0, dataset=dict(frames=50))
val_dataloader = dict(num_workers=0)
test_dataloader = dict(num_workers=0)
optim_wrapper = dict(optimizer=dict(lr=3e-4))
auto_scale_lr = dict(base_batch_size=16)
param_scheduler = dict(
    type="mmsid.WarmupCosineLR", warmup_epochs=1, eta_min=1e-6, convert_to_iter_based=True
)
train_cfg = dict(max_epochs=14, val_interval=7)
default_hooks = dict(checkpoint=dict(interval=14))
