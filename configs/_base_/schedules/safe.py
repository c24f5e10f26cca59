optim_wrapper = dict(
    type="OptimWrapper",
    constructor="mmsid.GroupedOptimWrapperConstructor",
    optimizer=dict(type="AdamW", lr=5e-3, weight_decay=0.01, fused=True),
    paramwise_cfg=dict(flat_decay_mult=0),
)
# The rate is for 32 images on each of 4 GPUs, and follows the total batch size.
auto_scale_lr = dict(enable=True, base_batch_size=128)
param_scheduler = dict(
    type="mmsid.WarmupCosineLR", warmup_epochs=1, eta_min=1e-6, convert_to_iter_based=True
)
train_cfg = dict(by_epoch=True, max_epochs=20, val_interval=1)
