optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-3, betas=(0.9, 0.995), fused=True)
)
# The paper's rate is for a total batch of 64, and follows the total batch size.
auto_scale_lr = dict(enable=True, base_batch_size=64)
# The paper names no decay, so the rate is constant. The number of epochs is ours.
train_cfg = dict(by_epoch=True, max_epochs=20, val_interval=1)
