model = dict(
    type="ImageClassifier",
    data_preprocessor=dict(type="mmsid.NPRPreprocessor"),
    backbone=dict(type="mmsid.SAFEResNet"),
    head=dict(type="mmsid.SIDHead", in_channels=512, num_logits=1),
)
