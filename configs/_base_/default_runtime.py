default_scope = "mmpretrain"
runner_type = "mmsid.SIDRunner"

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50),
    # Pooled validation AUC picks best.pth.
    checkpoint=dict(type="mmsid.CheckpointHook", interval=1, save_best="all/auc"),
    epoch_seed=dict(type="mmsid.EpochSeedHook"),
    sync_buffers=dict(type="SyncBuffersHook"),
    audit=dict(type="mmsid.AuditHook"),
    broken_images=dict(type="mmsid.BrokenImagesHook"),
    report=dict(type="mmsid.ReportHook"),
)
val_cfg = dict(type="mmsid.ValLoop")
test_cfg = dict(type="mmsid.TestLoop")

env_cfg = dict(
    cudnn_benchmark=False,
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),  # Ranks on a CPU use gloo.
)
randomness = dict(seed=0)
log_level = "INFO"
load_from = None
resume = False
