# The training pipeline of NPR and FreqNet, which SAFE's transforms replace.
resize_and_flip = [
    dict(type="mmsid.LoadImage"),
    dict(type="mmsid.Resize", size=256),
    dict(type="mmsid.RandomCrop", size=224),
    dict(type="mmsid.RandomFlip", prob=0.5),
    dict(type="mmsid.PackInputs"),
]
