# SAFE's protocol: train on four classes of ProGAN, and test on 33 subsets of four benchmarks.
_base_ = "./folder.py"

four_classes = dict(data_root="data", benchmarks={"ForenSynths": ["car", "cat", "chair", "horse"]})
train_dataloader = dict(dataset=four_classes)
val_dataloader = dict(dataset=four_classes)
del four_classes

# fmt: off
test_dataloader = dict(dataset=dict(data_root="data", benchmarks={
    "ForenSynths": [
        "progan", "stylegan", "stylegan2", "biggan", "cyclegan", "stargan", "gaugan", "deepfake",
    ],
    "Self-Synthesis": [
        "AttGAN", "BEGAN", "CramerGAN", "InfoMaxGAN", "MMDGAN", "RelGAN", "S3GAN", "SNGAN", "STGAN",
    ],
    "Ojha": [
        "dalle", "glide_100_10", "glide_100_27", "glide_50_27", "guided", "ldm_100", "ldm_200",
        "ldm_200_cfg",
    ],
    "GenImage": [
        "Midjourney", "stable_diffusion_v_1_4", "stable_diffusion_v_1_5", "ADM", "Glide", "wukong",
        "VQDM", "BigGAN",
    ],
}))
