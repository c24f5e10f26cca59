optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=2e-4, fused=True))
auto_scale_lr = dict(enable=False, base_batch_size=32)
param_scheduler = dict(type="StepLR", by_epoch=True, step_size=10, gamma=0.9)
train_cfg = dict(by_epoch=True, max_epochs=50, val_interval=1)
