model = dict(
    type="ImageClassifier",
    # d and r are the paper's. The mask's cell size is ours.
    data_preprocessor=dict(type="mmsid.MFRPreprocessor", d=5, r=0.1, cell_size=16),
    # True downloads ImageNet weights for a fresh training run. It also takes a file, or False.
    backbone=dict(type="mmsid.Xception", pretrained=True),
    head=dict(type="mmsid.SIDHead", in_channels=2048, num_logits=2),
)
# Checkpoints get the map that FAC's paper mode needs. FACHook, in this hook's place, stores it too.
custom_hooks = [dict(type="mmsid.ReferenceAttentionHook")]
