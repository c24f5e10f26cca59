"""Images, manifests and predictions on disk. Nothing here imports torch."""
