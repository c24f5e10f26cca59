# CNNDetection's Blur+JPEG(0.1) model on the protocol of SAFE's paper. README.md says what is ours.
_base_ = ["../_base_/datasets/progan4.py", "../_base_/default_runtime.py"]

model = dict(
    type="ImageClassifier",
    data_preprocessor=dict(type="mmsid.NormalizePreprocessor"),
    backbone=dict(type="mmsid.ResNet50", pretrained="resnet50.tv_in1k"),
    head=dict(type="mmsid.SIDHead", in_channels=2048, num_logits=1),
)

train_pipeline = [
    dict(type="mmsid.LoadImage"),
    dict(type="mmsid.RandomGaussianBlur", sigma=(0.01, 3), prob=0.1),
    dict(type="mmsid.RandomJPEG", quality=(30, 100), prob=0.1),
    dict(type="mmsid.RandomCrop", size=224),
    dict(type="mmsid.RandomFlip", prob=0.5),
    dict(type="mmsid.PackInputs"),
]
test_pipeline = _base_.test_pipeline
test_pipeline[1].size = 224
train_dataloader = dict(batch_size=64, dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))

optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-4, fused=True))
auto_scale_lr = dict(enable=False, base_batch_size=64)
# Ours. The authors divide the rate by 10 whenever validation stalls, and stop under 1e-6.
param_scheduler = dict(type="MultiStepLR", by_epoch=True, milestones=[10, 15], gamma=0.1)
train_cfg = dict(by_epoch=True, max_epochs=20, val_interval=1)

# What tables 1 to 5 of SAFE's paper report for CNNDetection.
test_evaluator = dict(
    reported={
        "ForenSynths": dict(acc=67.1, ap=86.9),
        "Self-Synthesis": dict(acc=62.3, ap=82.9),
        "Ojha": dict(acc=52.8, ap=67.4),
        "GenImage": dict(acc=53.3, ap=63.7),
        "mean": dict(acc=59.0, ap=75.5),
    }
)
