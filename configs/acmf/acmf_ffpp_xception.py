# The paper's ablation: Xception alone.
_base_ = "./acmf_ffpp_mfr.py"

model = dict(data_preprocessor=dict(_delete_=True, type="mmsid.PixelPreprocessor"))

# The paper's table IV.
test_evaluator = dict(
    reported={"FF++ c23": dict(video_auc=97.75), "WildDeepfake": dict(video_auc=65.60)}
)
