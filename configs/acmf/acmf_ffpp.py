# ACMF as in its paper: train on FaceForensics++ c23, and test on four benchmarks.
_base_ = "./acmf_folder.py"

ffpp = {"FF++": ["Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures"]}
train_dataloader = dict(dataset=dict(benchmarks=ffpp, compression="c23"))
val_dataloader = dict(dataset=dict(benchmarks=ffpp, compression="c23"))
# The paper tests on 140 videos of DFD and does not list them. Testing on all of them is ours.
test_dataloader = dict(
    dataset=dict(
        benchmarks={**ffpp, "Celeb-DF": None, "WildDeepfake": None, "DFD": None}, compression="c23"
    )
)
del ffpp

# The paper's table III, which the test table shows beside this run's figures.
test_evaluator = dict(
    reported={
        "FF++ c23": dict(video_auc=99.30),
        "Celeb-DF": dict(video_auc=84.02),
        "WildDeepfake": dict(video_auc=74.22),
        "DFD c23": dict(video_auc=87.77),
    }
)
