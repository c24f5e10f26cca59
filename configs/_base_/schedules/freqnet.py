# The rate, the batch of 32 and the epochs are the authors'. Taking the rest from NPR is ours.
_base_ = "./npr.py"

optim_wrapper = dict(optimizer=dict(lr=1e-3))
train_cfg = dict(max_epochs=85)
