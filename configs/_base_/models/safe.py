model = dict(
    type="ImageClassifier",
    data_preprocessor=dict(type="mmsid.DWTPreprocessor"),  # The HH band of bior1.3.
    backbone=dict(type="mmsid.SAFEResNet"),
    head=dict(type="mmsid.SIDHead", in_channels=512, num_logits=2, label_smoothing=0.1),
)
