"""A round trip by diffusers' own encode, decode and image processor."""

import numpy as np
import torch
from diffusers.image_processor import VaeImageProcessor
from PIL import Image


@torch.inference_mode()
def plain_round_trip(autoencoder, img):
    processor = VaeImageProcessor(do_resize=False)
    x = processor.preprocess(Image.fromarray(img)).to(autoencoder.device)
    decoded = autoencoder.decode(autoencoder.encode(x).latent_dist.mode()).sample
    return np.array(processor.postprocess(decoded)[0])
