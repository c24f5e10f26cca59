# The paper's ablation: Xception with MFR, and no adaptation. It trains as acmf_ffpp.py does.
_base_ = "./acmf_ffpp.py"

custom_hooks = [dict(type="mmsid.ReferenceAttentionHook")]

# The paper's table IV.
test_evaluator = dict(
    reported={
        "_delete_": True,
        "FF++ c23": dict(video_auc=99.20),
        "WildDeepfake": dict(video_auc=72.05),
    }
)
