"""Data preprocessors: uint8 batches in, fp32 features out, on the device."""
