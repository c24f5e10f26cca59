model = dict(
    type="ImageClassifier",
    data_preprocessor=dict(type="mmsid.NormalizePreprocessor"),
    backbone=dict(type="mmsid.FreqNet"),
    head=dict(type="mmsid.SIDHead", in_channels=512, num_logits=1),
)
