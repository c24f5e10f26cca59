# The naive baseline of figures 6 and 8: SAFE on pixels, with no feature.
_base_ = "./safe_ablation.py"

model = dict(data_preprocessor=dict(type="mmsid.PixelPreprocessor"))
