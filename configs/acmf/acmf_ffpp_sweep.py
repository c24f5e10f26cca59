# The paper's sweeps, which have no adaptation. Set model.data_preprocessor.d and .r for each run.
_base_ = "./acmf_ffpp_mfr.py"

model = dict(data_preprocessor=dict(d=5, r=0.5))  # The point that the two sweeps share.
test_evaluator = dict(reported=None)  # Each point has its own: see README.md.
