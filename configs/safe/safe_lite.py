# SAFE on the HH band at its own size: a quarter of the arithmetic. Pass --data-root.
_base_ = "safe_folder.py"

model = dict(data_preprocessor=dict(enlarge=False))
