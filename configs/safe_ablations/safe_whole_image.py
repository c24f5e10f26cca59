# Figure 4's SI: test on the source image, with no crop. Sizes differ, so a batch is one image.
_base_ = "./safe_ablation.py"

test_pipeline = [_base_.test_pipeline[0], _base_.test_pipeline[-1]]
test_dataloader = dict(batch_size=1, dataset=dict(pipeline=test_pipeline))
