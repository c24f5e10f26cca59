# Where every ablation starts: safe_progan4, without the paper's figures for the whole method.
_base_ = "../safe/safe_progan4.py"

test_evaluator = dict(reported=None)
