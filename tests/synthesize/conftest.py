from pathlib import Path

import pytest
import torch
from diffusers import AutoencoderKL


@pytest.fixture(scope="session")
def save_autoencoder():
    """``save_autoencoder(folder, seed, levels)`` halves an image ``levels - 1`` times."""

    def save(folder, seed=0, levels=4, **options) -> Path:
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            AutoencoderKL(
                down_block_types=("DownEncoderBlock2D",) * levels,
                up_block_types=("UpDecoderBlock2D",) * levels,
                block_out_channels=(4,) * levels,
                norm_num_groups=2,
            ).save_pretrained(folder, **options)
        return folder

    return save


@pytest.fixture(scope="session")
def one(tmp_path_factory, save_autoencoder) -> Path:
    return save_autoencoder(tmp_path_factory.mktemp("autoencoders") / "one", 1)


@pytest.fixture(scope="session")
def two(tmp_path_factory, save_autoencoder) -> Path:
    return save_autoencoder(tmp_path_factory.mktemp("autoencoders") / "two", 2)
