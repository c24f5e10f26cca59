"""SAFE's scoring and training as a plain script does them. It imports nothing of mmsid."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from tests import plain

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
BATCHES = (32, 128) if ON_GPU else (1, 8, 32)
WORKERS = min(8, len(os.sched_getaffinity(0)))


def network(weights: str | Path) -> torch.nn.Module:
    model = plain.safe().to(DEVICE).eval()
    model.load_state_dict(torch.load(weights)["model"])
    return model


def scoring(
    weights: str | Path, folder: str | Path, batch: int, crop: int = 256
) -> Callable[[], list[float]]:
    model = network(weights)
    pipeline = transforms.Compose([transforms.CenterCrop(crop), transforms.ToTensor()])
    data = ImageFolder(folder, pipeline, allow_empty=True)
    loader = DataLoader(data, batch, num_workers=WORKERS * (len(data) > 1), pin_memory=ON_GPU)
    return torch.no_grad()(
        lambda: [s for x, _ in loader for s in model(x.to(DEVICE)).softmax(1)[:, 1].tolist()]
    )


def training_loader(folder: str | Path, workers: int) -> DataLoader:
    data, persist = ImageFolder(folder, plain.SAFE_TRAIN), workers > 0
    return DataLoader(
        data, 32, shuffle=True, num_workers=workers, persistent_workers=persist, pin_memory=ON_GPU
    )


def training_step() -> Callable[[torch.Tensor, torch.Tensor], None]:
    model = plain.safe().to(DEVICE).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-3, weight_decay=0.01)

    def step(images: torch.Tensor, labels: torch.Tensor) -> None:
        logits = model(images.to(DEVICE))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, labels.to(DEVICE), label_smoothing=0.1).backward()
        optimizer.step()

    return step


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["score", weights, folder, batch]:
            print(*scoring(weights, folder, int(batch))(), sep="\n")
        case ["train", folder]:
            take_step = training_step()
            for images, labels in training_loader(folder, WORKERS):
                take_step(images, labels)
        case _:
            sys.exit("Usage: score WEIGHTS FOLDER BATCH, or train FOLDER")
