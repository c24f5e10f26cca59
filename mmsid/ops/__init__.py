"""Array and tensor maths. Nothing here imports OpenMMLab."""
